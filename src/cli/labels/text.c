// Labels as text: tables such as CSV, lines that start with an id, and plain lines.
#include <stdlib.h>
#include <string.h>

#include "cli/io/memory.h"
#include "cli/labels/forms.h"

enum { MAX_COLUMNS = 32, MAX_TITLE_LINES = 5, NO_COLUMN = MAX_COLUMNS };
// Quotes that are further apart are treated as parts of two names, as in a vocabulary.
enum { MAX_LINES_PER_FIELD = 20 };

static const char delimiters[] = ",;\t|";

// Blank lines, comments, a spreadsheet's empty rows and a dictionary's braces.
static bool is_ignored_line(const char *line) {
  return *line == '#' || !line[strspn(line, ",;|\t \"{}")];
}

static void trim_end(char *text, const char *characters) {
  for (size_t length = strlen(text); length > 0 && strchr(characters, text[length - 1]);) {
    text[--length] = '\0';
  }
}

// Cuts the next field from `*rest`, which becomes NULL after the last. Quotes are CSV's.
static char *split_field(char **rest, char delimiter) {
  char *const field = *rest + strspn(*rest, " ");
  const bool has_quotes = *field == '"';
  char *from = field + has_quotes, *to = field;
  for (bool quoted = has_quotes; *from && (quoted || *from != delimiter); from++) {
    if (quoted && *from == '"' && from[1] != '"') {
      quoted = false;
    } else {
      from += quoted && *from == '"';
      *to++ = *from;
    }
  }
  *rest = *from ? from + 1 : NULL;
  *to = '\0';
  trim_end(field, " \t");
  return field;
}

typedef struct row {
  const char *fields[MAX_COLUMNS];
  size_t count;  // Without empty fields at the end.
} row;

static row split_row(const char *line, char delimiter) {
  row result = {0};
  char *rest = format_string("%s", line);
  for (size_t i = 0; i < MAX_COLUMNS; i++) {
    result.fields[i] = rest ? split_field(&rest, delimiter) : "";
    if (*result.fields[i]) result.count = i + 1;
  }
  return result;
}

typedef struct table {
  char delimiter;
  size_t first_line, id_column, name_column, width;
} table;

static size_t find_best_column(const row *headings, size_t (*get_rank)(const char *)) {
  size_t best = NO_COLUMN;
  for (size_t i = 0, best_rank = 0; i < headings->count; i++) {
    if (get_rank(headings->fields[i]) <= best_rank) continue;
    best_rank = get_rank(headings->fields[i]);
    best = i;
  }
  return best;
}

static size_t find_next_row(const label_list *lines, size_t line) {
  while (line < lines->count && is_ignored_line(lines->items[line].name)) line++;
  return line;
}

// Whether the line holds headings that say where the ids and the names are.
static bool detect_table_by_headings(const label_list *lines, size_t line, table *found) {
  const row headings = split_row(lines->items[line].name, found->delimiter);
  found->first_line = find_next_row(lines, line + 1);
  if (headings.count < 2 || found->first_line == lines->count) return false;
  const row first = split_row(lines->items[found->first_line].name, found->delimiter);
  found->width = headings.count;
  found->id_column = find_best_column(&headings, rank_id_heading);
  found->name_column = find_best_column(&headings, rank_name_heading);
  size_t id;
  if (found->id_column != NO_COLUMN && parse_id(first.fields[found->id_column], &id)) {
    return found->name_column != NO_COLUMN;
  }
  // Under "label" or "class" there may be names or ids.
  found->id_column = NO_COLUMN;
  for (size_t i = 0; i < headings.count && found->id_column == NO_COLUMN; i++) {
    if (i != found->name_column && parse_id(first.fields[i], &id)) found->id_column = i;
  }
  return found->name_column != NO_COLUMN && first.count > 1 &&
         (found->id_column != NO_COLUMN || first.count == headings.count) &&
         !parse_id(first.fields[found->name_column], &id) && !parse_id(headings.fields[0], &id) &&
         !parse_id(headings.fields[1], &id);
}

// Whether every row from this line on has an id in the same column, of the first two.
static bool detect_table_by_ids(const label_list *lines, size_t line, table *found) {
  for (size_t column = 0; column < 2; column++) {
    *found = (table){found->delimiter, line, column, 1 - column, 2};
    size_t rows = 0, named_count = 0, i = line, id;
    for (; i < lines->count; i = find_next_row(lines, i + 1), rows++) {
      const row current_row = split_row(lines->items[i].name, found->delimiter);
      if (!parse_id(current_row.fields[column], &id)) break;
      named_count += current_row.count > 1;
    }
    if (i == lines->count && rows > 1 && 2 * named_count > rows) return true;
  }
  return false;
}

static bool find_table(const label_list *lines, table *found) {
  for (size_t line = find_next_row(lines, 0), title_count = 0;
       line < lines->count && title_count <= MAX_TITLE_LINES;
       line = find_next_row(lines, line + 1), title_count++) {
    for (const char *delimiter = delimiters; *delimiter; delimiter++) {
      const size_t separator = get_allocation_mark();
      found->delimiter = *delimiter;
      const bool is_table =
          detect_table_by_ids(lines, line, found) || detect_table_by_headings(lines, line, found);
      release_since(separator);
      if (is_table) return true;
    }
  }
  return false;
}

static void read_table(labels *result, const table *layout) {
  const label_list *lines = &result->lines;
  label_list *list = &result->parsed;
  list->numbered = layout->id_column != NO_COLUMN;
  size_t overlong_row_count = 0;
  for (size_t i = layout->first_line; i < lines->count; i = find_next_row(lines, i + 1)) {
    const row current_row = split_row(lines->items[i].name, layout->delimiter);
    label item = {list->count, current_row.fields[layout->name_column]};
    if (list->numbered && !parse_id(current_row.fields[layout->id_column], &item.id)) {
      result->error = format_string("%s: line %zu has '%.40s' where a class id is expected",
                                    result->path, i + 1, current_row.fields[layout->id_column]);
      return;
    }
    // A name in the last column may hold unquoted commas, as in "0,tench, Tinca tinca".
    overlong_row_count += current_row.count > layout->width;
    for (size_t k = layout->width;
         k < current_row.count && layout->name_column + 1 == layout->width; k++) {
      item.name = format_string("%s%c %s", item.name, layout->delimiter, current_row.fields[k]);
    }
    list->items[list->count++] = item;
  }
  if (overlong_row_count == list->count) {
    result->error = format_string(
        "%s has several columns that could hold the names; add the heading \"name\" to the right "
        "one, and to the "
        "ids \"id\"",
        result->path);
    return;
  }
  result->lines.count = 0;
}

// Removes quotes that enclose the whole text.
static const char *unquote(char *text, const char *quotes) {
  const size_t length = strlen(text);
  if (length < 2 || !strchr(quotes, *text) || text[length - 1] != *text) return text;
  if (*text == '"') {
    char *rest = format_string("%s", text);
    const char *field = split_field(&rest, ',');
    return rest ? text : field;
  }
  text[length - 1] = '\0';
  return text + 1;
}

// Reads "3 cow", "3: cow", "3. cow" or a dictionary's "3: 'cow',". `is_space_separated` says
// whether one space alone follows the number, as it would in a name.
static bool parse_numbered_line(const char *line, label *item, bool *is_space_separated) {
  line += *line == '{';
  const size_t digits = strspn(line, "0123456789");
  if (!parse_id(format_string("%.*s", (int)digits, line), &item->id)) return false;
  const char *after = line + digits, *name = after + strspn(after, " \t");
  const bool is_separator =
      *name && (strchr(":=)", *name) || (strchr(".-", *name) && name[1] == ' '));
  if (is_separator) name += 1 + strspn(name + 1, " \t");
  if (name == after && *name) return false;
  *is_space_separated &= name == after + 1 && !is_separator;
  char *copy = format_string("%s", name);
  if (*copy == '\'' || *copy == '"') trim_end(copy, ",} ");
  item->name = unquote(copy, "'\"");
  return true;
}

static int compare_label_names(const void *a, const void *b) {
  return strcmp(((const label *)a)->name, ((const label *)b)->name);
}

// Without their numbers, "1 star", "2 stars" and "3 stars" would not tell the classes apart.
static bool has_duplicate_names(label_list *list) {
  qsort(list->items, list->count, sizeof(label), compare_label_names);
  size_t repeats = 0;
  for (size_t i = 1; i < list->count; i++)
    repeats += compare_label_names(&list->items[i - 1], &list->items[i]) == 0;
  return 3 * repeats >= list->count;
}

static bool read_numbered_lines(labels *result) {
  label_list *lines = &result->lines, list = {result->parsed.items, 0, true};
  size_t title_count = 0, named_count = 0, unnumbered_line = 0, unnumbered_count = 0;
  bool is_space_separated = true;
  for (size_t i = find_next_row(lines, 0); i < lines->count; i = find_next_row(lines, i + 1)) {
    if (parse_numbered_line(lines->items[i].name, &list.items[list.count], &is_space_separated)) {
      named_count += *list.items[list.count++].name != '\0';
    } else if (list.count == 0) {
      title_count++;
    } else if (unnumbered_count++ == 0) {
      unnumbered_line = i;
    }
  }
  const bool starts_at_zero = list.count > 0 && list.items[0].id == 0;
  if (2 * named_count <= list.count || title_count > MAX_TITLE_LINES ||
      unnumbered_count + title_count >= list.count)
    return false;
  if (is_space_separated && ((title_count > 0 && !starts_at_zero) || has_duplicate_names(&list)))
    return false;
  if (unnumbered_count > 0 && !starts_at_zero) return false;
  if (unnumbered_count > 0) {
    result->error = format_string("%s: line %zu has no class id, though the lines before it do",
                                  result->path, unnumbered_line + 1);
    return true;
  }
  result->parsed = list;
  if (!is_space_separated) lines->count = 0;
  return true;
}

// One row of names, or one column under an optional heading.
static void read_plain_lines(labels *result) {
  label_list *list = &result->parsed, *lines = &result->lines;
  for (size_t i = 0; i < lines->count; i++) {
    lines->items[i].name = unquote(format_string("%s", lines->items[i].name), "\"");
  }
  if (lines->count == 1) {
    char *rest = format_string("%s", lines->items[0].name);
    const char *delimiter = strpbrk(rest, ",;\t");
    const char separator = delimiter ? *delimiter : ',';
    list->items = allocate(strlen(rest) + 1, sizeof *list->items);
    for (; rest && *rest; list->count++) {
      list->items[list->count] = (label){list->count, split_field(&rest, separator)};
    }
    return;
  }
  const size_t first = lines->count > 0 && rank_name_heading(lines->items[0].name) > 0;
  for (; first + list->count < lines->count; list->count++) {
    list->items[list->count] = (label){list->count, lines->items[first + list->count].name};
  }
}

// The first quote that is not doubled, or NULL.
static const char *find_closing_quote(const char *text) {
  while ((text = strchr(text, '"')) && text[1] == '"') text += 2;
  return text;
}

// Whether a quoted field is still open at the line's end. A lone quote is a name in an alphabet.
static bool ends_in_quotes(const char *line) {
  for (const char *cursor = line; *cursor; cursor += *cursor != '\0') {
    cursor += strspn(cursor, " ");
    if (*cursor == '"') {
      cursor = find_closing_quote(cursor + 1);
      if (!cursor) return line[1] != '\0';
    }
    cursor += strcspn(cursor, delimiters);
  }
  return false;
}

// The later line on which the field that this one leaves open ends, or 0.
static size_t find_field_end(const label_list *lines, size_t line) {
  for (size_t i = line + 1; i < lines->count && i < line + MAX_LINES_PER_FIELD; i++) {
    const char *quote = find_closing_quote(lines->items[i].name);
    if (quote) return !quote[1] || strchr(delimiters, quote[1]) ? i : 0;
  }
  return 0;
}

// CSV may break lines inside quotes. Each such row moves to its first line, with spaces for the
// breaks, and leaves the others blank. Returns the first one's line, counting from 1, or 0.
static size_t join_multiline_rows(label_list *lines) {
  size_t first = 0;
  for (size_t line = 0; line < lines->count; line++) {
    const char **text = &lines->items[line].name;
    if (**text == '#') continue;
    for (size_t last = line, fields = 0; fields < MAX_COLUMNS && ends_in_quotes(*text); fields++) {
      const size_t end = find_field_end(lines, last);
      if (end == 0) break;
      if (first == 0) first = line + 1;
      while (last < end) {
        const char **rest = &lines->items[++last].name;
        if (**rest) *text = format_string("%s %s", *text, *rest);
        *rest = "";
      }
    }
  }
  return first;
}

void parse_text_labels(labels *result) {
  result->parsed.items = allocate(result->lines.count, sizeof(label));
  const size_t multiline_row = join_multiline_rows(&result->lines);
  table layout;
  if (find_table(&result->lines, &layout)) {
    read_table(result, &layout);
  } else if (multiline_row) {
    result->error = format_string(
        "%s: line %zu opens a quote that a later line closes, so a line may not be a class; "
        "put each name on one line, or give the names as a JSON list",
        result->path, multiline_row);
  } else if (!read_numbered_lines(result)) {
    read_plain_lines(result);
  }
}
