#include "cli/cli.h"

#ifdef _WIN32
#include <windows.h>

// The arguments of `main` lose the characters that the system's code page lacks. Text is UTF-8 from here on.
int wmain(int argc, wchar_t** argv) {
  std::vector<std::string> arguments;
  for (int i = 1; i < argc; ++i) {
    std::string& argument = arguments.emplace_back(3 * wcslen(argv[i]) + 1, '\0');
    argument.resize(WideCharToMultiByte(CP_UTF8, 0, argv[i], -1, argument.data(), argument.size(), {}, {}) -
                    1);
  }
  const UINT code_page = GetConsoleOutputCP();
  SetConsoleOutputCP(CP_UTF8);
  const int status = sampan::cli::main(arguments, {});
  SetConsoleOutputCP(code_page);
  return status;
}
#else
int main(int argc, char** argv) { return sampan::cli::main({argv + (argc > 0), argv + argc}, {}); }
#endif
