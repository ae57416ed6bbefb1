#include <stdio.h>
#include <string.h>

#include "cli/commands/commands.h"
#include "cli/comparison.h"
#include "cli/io/console.h"
#include "cli/io/json.h"
#include "cli/io/system.h"

static const report_labels labels = {.sides = {"a", "b"}};

typedef struct directory_diff {
  const char *directories[2];
  tolerance allowed;
  bool json;
  size_t file_count, rejected;
  const char *first_rejected;
} directory_diff;

static int diff_files(const char *path_a, const char *path_b, const tolerance *allowed, bool json) {
  const array a = read_array(path_a), b = read_array(path_b);
  const char *mismatch = explain_incompatibility(&a, &b);
  if (mismatch) fail("cannot compare %s with %s: %s", path_a, path_b, mismatch);
  const comparison result = compare_arrays(&a, &b, allowed);
  if (json) {
    json_open_object(NULL);
    write_comparison_json(&result, &labels);
    json_close();
  } else {
    printf("a: %s, %s\nb: %s, %s\n", sanitize_text(path_a), describe_array(&a),
           sanitize_text(path_b), describe_array(&b));
    print_comparison(&result, &labels);
  }
  return result.rejected ? EXIT_DIFFERENT : EXIT_SAME;
}

static const char *format_member_path(const directory_diff *self, size_t side, const char *name) {
  return format_string("%s/%s", self->directories[side], name);
}

// Compares the two files called `name`. If only one directory has it, `only_in` is that directory.
static void diff_member(directory_diff *self, const char *name, const char *only_in) {
  const size_t mark = get_allocation_mark();
  array a, b;
  const char *mismatch = only_in ? format_string("only in %s", only_in) : NULL;
  if (!mismatch) {
    a = read_array(format_member_path(self, 0, name));
    b = read_array(format_member_path(self, 1, name));
    mismatch = explain_incompatibility(&a, &b);
  }
  const comparison result = mismatch ? (comparison){.different = 1, .rejected = 1}
                                     : compare_arrays(&a, &b, &self->allowed);
  if (self->json) {
    json_open_object(NULL);
    json_string("name", name);
    if (mismatch) {
      json_bool("ok", false);
      json_string("problem", mismatch);
    } else {
      write_comparison_json(&result, &labels);
    }
    json_close();
  } else if (result.different > 0) {
    clear_progress();
    printf("%s: %s\n", sanitize_text(name),
           sanitize_text(mismatch ? mismatch : summarize_comparison(&result)));
  }
  self->file_count++;
  self->rejected += result.rejected > 0;
  if (result.rejected > 0 && !mismatch && !self->first_rejected) self->first_rejected = name;
  release_since(mark);
}

static void diff_members(directory_diff *self, const char **a, const char **b) {
  size_t total = 0;
  while (a[total]) total++;
  for (const char **start = a; *a || *b;) {
    if (!self->json) show_progress("comparing files", (size_t)(a - start), total);
    const int order = !*a ? 1 : !*b ? -1 : strcmp(*a, *b);
    diff_member(self, order <= 0 ? *a : *b, order == 0 ? NULL : self->directories[order > 0]);
    a += order <= 0;
    b += order >= 0;
  }
  clear_progress();
}

static int diff_directories(directory_diff *self) {
  const char **a = list_directory(self->directories[0], ".npy");
  const char **b = list_directory(self->directories[1], ".npy");
  if (!*a && !*b)
    fail("neither %s nor %s has a .npy file", self->directories[0], self->directories[1]);
  if (self->json) {
    json_open_object(NULL);
    json_open_array("files");
  }
  diff_members(self, a, b);
  if (self->json) {
    json_close();
    json_bool("ok", self->rejected == 0);
    json_close();
  } else if (self->rejected == 0) {
    printf("%zu of %zu files match\n", self->file_count, self->file_count);
  } else {
    printf("%zu of %zu files differ\n", self->rejected, self->file_count);
    if (self->first_rejected) {
      printf("\nThe first with other values:\n");
      diff_files(format_member_path(self, 0, self->first_rejected),
                 format_member_path(self, 1, self->first_rejected), &self->allowed, false);
    }
  }
  return self->rejected ? EXIT_DIFFERENT : EXIT_SAME;
}

static int diff(const arguments *args) {
  const char *a = args->operands[0], *b = args->operands[1];
  const tolerance allowed = read_tolerance(args);
  const bool json = has_option(args, OPTION_JSON);
  if (system_get_path_kind(a) != PATH_DIRECTORY) return diff_files(a, b, &allowed, json);
  return diff_directories(
      &(directory_diff){.directories = {a, b}, .allowed = allowed, .json = json});
}

const command diff_command = {
    .name = "diff",
    .operands = "A B",
    .summary = "Compare two .npy files, or two directories of them",
    .details =
        "Every bit must match, unless --max-ulp or --atol is given. A value then passes if either\n"
        "allows it, the two zeros are equal, and so are all NaNs. Floats of different widths are\n"
        "compared by value. The exit status is 1 if a value does not pass.\n",
    .examples =
        "  isobit diff server.npy phone.npy\n"
        "  isobit diff server-layers phone-layers --max-ulp 2\n",
    .min_operands = 2,
    .max_operands = 2,
    .options = {OPTION_MAX_ULP, OPTION_ATOL, OPTION_JSON},
    .run = diff,
};
