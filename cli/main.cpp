#include "cli/cli.h"

int main(int argc, char** argv) { return sampan::cli::main({argv + (argc > 0), argv + argc}, {}); }
