/* What the comments of a CmdStan file say about saved warm-up, which looks just like draws. */
#ifndef METRO_IO_CSV_CMDSTAN_COMMENTS_H
#define METRO_IO_CSV_CMDSTAN_COMMENTS_H

#include <stdbool.h>
#include <stddef.h>

/* Starts as {0}. */
typedef struct cmdstan_comments {
    double warmup, thin;
    bool saves_warmup, has_no_warmup, adapted;
    size_t rows_before_adapted;
} cmdstan_comments;

/* `comment` starts with '#', and follows `rows` rows of numbers. */
void cmdstan_note_comment(cmdstan_comments *said, const char *comment, size_t rows);

/* How many of the file's `rows` are warm-up. */
size_t cmdstan_warmup_rows(const cmdstan_comments *said, size_t rows);

#endif
