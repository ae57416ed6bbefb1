// Labels as JSON: a list, or a map between ids and names, perhaps inside a larger object.
#include <stdlib.h>
#include <string.h>

#include "cli/io/memory.h"
#include "cli/labels/forms.h"

#ifdef ISOBIT_HAVE_JSMN

#define JSMN_STATIC
#define JSMN_STRICT
#define JSMN_PARENT_LINKS
#include <jsmn.h>

static const char SYNTAX_ERROR[] = "this is not valid JSON, YAML or Python";

// Tokens are in the text's order. A key is followed by its value.
typedef struct document {
  labels *result;
  const char *text;
  const jsmntok_t *tokens, *end;
} document;

static void report_error(const document *json, size_t offset, const char *message) {
  set_error_at(json->result, json->text, offset, message);
}

static bool is_container(const jsmntok_t *token) {
  return token->type == JSMN_OBJECT || token->type == JSMN_ARRAY;
}

// Returns the token after `value` and its children.
static const jsmntok_t *skip_value(const document *json, const jsmntok_t *value) {
  const jsmntok_t *next = value + 1;
  while (next < json->end && next->start < value->end) next++;
  return next;
}

static uint32_t parse_code_unit(const char *escape) {
  return (uint32_t)strtoul((char[]){escape[2], escape[3], escape[4], escape[5], 0}, NULL, 16);
}

// A string's or number's text. The parser has checked the escapes, but leaves them in.
static const char *get_text(const document *json, const jsmntok_t *token) {
  static const char escapes[] = "bfnrt", escaped[] = "\b\f\n\r\t";
  const char *from = json->text + token->start, *end = json->text + token->end;
  if (is_container(token) || (token->type == JSMN_PRIMITIVE && *from == 'n')) return "";
  char *const text = allocate((size_t)(end - from) + 1, 1);
  for (char *to = text; from < end;) {
    if (*from != '\\' || token->type != JSMN_STRING) {
      *to++ = *from++;
    } else if (from[1] != 'u') {
      const char *known = strchr(escapes, from[1]);
      *to++ = *(known ? escaped + (known - escapes) : from + 1);
      from += 2;
    } else {
      uint32_t code_point = parse_code_unit(from);
      from += 6;
      if (code_point >> 10 == 0xD800 >> 10 && strncmp(from, "\\u", 2) == 0 &&
          parse_code_unit(from) >> 10 == 0xDC00 >> 10) {
        code_point = 0x10000 + ((code_point & 0x3FF) << 10 | (parse_code_unit(from) & 0x3FF));
        from += 6;
      }
      to = append_utf8(to, code_point ? code_point : 0xFFFD);
    }
  }
  return text;
}

// The value of the object's key that ranks highest, or NULL.
static const jsmntok_t *find_best_member(const document *json, const jsmntok_t *object,
                                         size_t (*get_rank)(const char *), bool container) {
  const jsmntok_t *best = NULL, *key = object + 1;
  size_t best_rank = 0;
  for (int i = 0; i < object->size; i++, key = skip_value(json, key + 1)) {
    const size_t rank = is_container(key + 1) == container ? get_rank(get_text(json, key)) : 0;
    if (rank <= best_rank) continue;
    best_rank = rank;
    best = key + 1;
  }
  return best;
}

// Reads "cow", {"id": 3, "name": "cow"}, [3, "cow"], or Keras's ["n02403454", "cow"]. Returns
// whether it has an id.
static bool read_item(const document *json, const jsmntok_t *value, label *item) {
  const jsmntok_t *name = value, *id = NULL;
  if (value->type == JSMN_OBJECT) {
    name = find_best_member(json, value, rank_name_heading, false);
    id = find_best_member(json, value, rank_id_heading, false);
  } else if (value->type == JSMN_ARRAY) {
    const bool is_pair = value->size == 2 && !is_container(value + 1) && !is_container(value + 2);
    const bool id_last = is_pair && value[2].type == JSMN_PRIMITIVE;
    name = is_pair ? value + 2 - id_last : NULL;
    id = is_pair ? value + 1 + id_last : NULL;
  }
  if (!name) {
    report_error(json, (size_t)value->start,
                 "a class must be a name, [id, name], or an object with a \"name\" or \"label\"");
    return false;
  }
  item->name = get_text(json, name);
  return id && parse_id(get_text(json, id), &item->id);
}

static void read_list(const document *json, const jsmntok_t *values, label_list *list) {
  const jsmntok_t *value = values + 1;
  for (size_t i = 0; i < list->count; i++, value = skip_value(json, value)) {
    const bool numbered = read_item(json, value, &list->items[i]);
    if (i > 0 && numbered != list->numbered) {
      report_error(json, (size_t)value->start, "either every class needs an id, or none");
    }
    list->numbered = numbered;
    if (!numbered) list->items[i].id = i;
  }
}

// Names may be numbers too, so the ids are the values if those are all numbers without quotes.
static void read_map(const document *json, const jsmntok_t *map, label_list *list) {
  bool keys_are_ids = true, values_are_numbers = true;
  size_t id;
  const jsmntok_t *key = map + 1;
  for (size_t i = 0; i < list->count; i++, key = skip_value(json, key + 1)) {
    keys_are_ids &= parse_id(get_text(json, key), &id);
    values_are_numbers &= key[1].type == JSMN_PRIMITIVE;
  }
  list->numbered = true;
  key = map + 1;
  for (size_t i = 0; i < list->count; i++, key = skip_value(json, key + 1)) {
    label *item = &list->items[i];
    const bool by_id = keys_are_ids && !values_are_numbers;
    read_item(json, by_id ? key + 1 : key, item);
    if (parse_id(get_text(json, by_id ? key : key + 1), &item->id)) continue;
    report_error(json, (size_t)key->start,
                 "a map must go from class ids to names, or from names to class ids");
  }
}

static document parse_document(const char *text, labels *result) {
  const size_t size = strlen(text);
  document json = {.result = result, .text = text};
  jsmn_parser parser;
  jsmn_init(&parser);
  int count = jsmn_parse(&parser, text, size, NULL, 0);
  jsmntok_t *tokens = allocate(count > 0 ? (size_t)count : 0, sizeof *tokens);
  if (count > 0) {
    jsmn_init(&parser);
    count = jsmn_parse(&parser, text, size, tokens, (unsigned)count);
  }
  if (count <= 0) {
    report_error(&json, parser.pos,
                 count == JSMN_ERROR_PART ? "the file ends inside a list or map" : SYNTAX_ERROR);
    return json;
  }
  json.tokens = tokens;
  json.end = tokens + count;
  // The parser lets a missing colon or comma pass: each key must have one value, and nothing else.
  for (const jsmntok_t *token = tokens + 1; token < json.end; token++) {
    const bool is_key = token->parent >= 0 && tokens[token->parent].type == JSMN_OBJECT;
    if (token->parent < 0 || (is_container(token) ? is_key : token->size != is_key)) {
      report_error(&json, (size_t)token->start, SYNTAX_ERROR);
    }
  }
  return json;
}

void parse_json_labels(const char *text, labels *result) {
  const document json = parse_document(text, result);
  if (result->error) return;
  const jsmntok_t *top = json.tokens;
  if (!top || !is_container(top)) return;
  if (top->type == JSMN_OBJECT) {
    const jsmntok_t *inner = find_best_member(&json, top, rank_collection_key, true);
    top = inner ? inner : top;
  }
  label_list *list = &result->parsed;
  *list = (label_list){allocate((size_t)top->size, sizeof(label)), .count = (size_t)top->size};
  if (top->type == JSMN_ARRAY) {
    read_list(&json, top, list);
  } else {
    read_map(&json, top, list);
  }
}

#else

void parse_json_labels(const char *text, labels *result) {
  (void)text;
  result->error = format_string(
      "%s is JSON, YAML or Python, but this isobit was built without jsmn.h; install it (Debian "
      "and Ubuntu: "
      "libjsmn-dev) and build again",
      result->path);
}

#endif
