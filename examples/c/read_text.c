/* Prints the text in a binary PPM picture: read_text DETECTOR RECOGNIZER PICTURE */
#include <sampan/c_api.h>
#include <stdio.h>
#include <stdlib.h>

static void check(sampan_error* error) {
  if (error == NULL) return;
  fprintf(stderr, "%s\n", sampan_error_message(error));
  sampan_error_free(error);
  exit(1);
}

int main(int argc, char** argv) {
  FILE* file = argc == 4 ? fopen(argv[3], "rb") : NULL;
  int width = 0, height = 0;
  if (file == NULL || fscanf(file, "P6 %4d %4d 255%*c", &width, &height) != 2 || width < 1 || height < 1) {
    fprintf(stderr, "usage: read_text DETECTOR RECOGNIZER PICTURE.ppm\n");
    return 2;
  }
  const size_t bytes = (size_t)width * height * 3;
  uint8_t* pixels = malloc(bytes);
  if (pixels == NULL || fread(pixels, 1, bytes, file) != bytes) {
    fprintf(stderr, "cannot read the pixels of %s\n", argv[3]);
    return 1;
  }
  fclose(file);

  char det[4096], rec[4096];
  snprintf(det, sizeof det, "det=%s", argv[1]);
  snprintf(rec, sizeof rec, "rec=%s", argv[2]);
  const char* options[] = {det, rec, "threads=2", NULL};
  sampan_task* ocr;
  check(sampan_task_load("ocr", options, &ocr));

  const sampan_picture picture = {.struct_size = sizeof picture,
                                  .pixels = pixels,
                                  .width = width,
                                  .height = height,
                                  .format = SAMPAN_RGB};
  sampan_result* result;
  check(sampan_task_run(ocr, &picture, &result));
  size_t count;
  const sampan_answer* const* lines = sampan_result_answers(result, &count);
  for (size_t i = 0; i < count; ++i) puts(lines[i]->text);

  sampan_result_free(result);
  sampan_task_free(ocr);
  free(pixels);
  return 0;
}
