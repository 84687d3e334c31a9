# A script for Trimmed.cmake: adds to `parts` those that `command` finds in `models`, and writes them as C++ strings.
foreach(model IN LISTS models)
  execute_process(COMMAND "${command}" inspect "${model}" --parts OUTPUT_VARIABLE lines COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "[^\r\n]+" needed "${lines}")
  list(APPEND parts ${needed})
endforeach()
list(REMOVE_DUPLICATES parts)
list(SORT parts)
list(JOIN parts "\",\n\"" joined)
# This leaves a file that has not changed alone, so nothing is compiled again.
file(CONFIGURE OUTPUT "${output}" CONTENT "\"${joined}\",\n" @ONLY)
