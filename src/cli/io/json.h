// Prints one JSON value on standard output, incrementally. `key` names a member of the open
// object, and is NULL elsewhere.
#ifndef ISOBIT_CLI_IO_JSON_H_
#define ISOBIT_CLI_IO_JSON_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void json_open_object(const char *key);
void json_open_array(const char *key);
void json_close(void);

// NULL prints null.
void json_string(const char *key, const char *value);
void json_bool(const char *key, bool value);
void json_integer(const char *key, int64_t value);
// JSON has no NaN or infinity, so those print as the strings "nan", "inf" and "-inf".
void json_number(const char *key, double value);
// Eight hexadecimal digits, as in a record.
void json_digest(const char *key, uint32_t digest);
void json_sizes(const char *key, const size_t *values, size_t count);

// The shortest decimal that reads back as `value`, taken as a float if `is_float32`.
const char *format_number(double value, bool is_float32);

#endif  // ISOBIT_CLI_IO_JSON_H_
