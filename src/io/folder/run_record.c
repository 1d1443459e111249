/* run.json, both ways. */
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/try.h"
#include "io/folder/findings_json.h"
#include "io/folder/plan_json.h"
#include "io/folder/run_folder.h"
#include "io/folder/saved_run.h"
#include "io/json/in.h"
#include "io/json/out.h"

_Static_assert(sizeof(size_t) == sizeof(uint64_t), "counts are saved as words");

typedef struct member {
    const char *key;
    enum {
        TEXT,
        INTEGER,
        REAL,
        SUM,
        FORMAT,
        STATUS,
        PLAN,
        FINDINGS,
        COLUMNS,
        BY_RUNG,
        BY_GAP
    } kind;
    size_t offset;
} member;

#define OWN(field, kind)                                                                           \
    { #field, kind, offsetof(saved_run, field) }
#define RESULT(field, kind)                                                                        \
    { #field, kind, offsetof(saved_run, result.field) }

static const member members[] = {
    {"format", FORMAT, 0},
    OWN(version, TEXT),
    RESULT(chains, INTEGER),
    RESULT(draws, INTEGER),
    {"status", STATUS, 0},
    RESULT(verdict, TEXT),
    {"findings", FINDINGS, 0},
    RESULT(notes, TEXT),
    RESULT(data_notes, TEXT),
    OWN(command, TEXT),
    OWN(checkpoint, TEXT),
    RESULT(sampler, TEXT),
    RESULT(precondition, TEXT),
    RESULT(simd, TEXT),
    RESULT(seed, INTEGER),
    RESULT(warmup, INTEGER),
    RESULT(thin, INTEGER),
    RESULT(iterations, INTEGER),
    RESULT(step_size, REAL),
    RESULT(acceptance, REAL),
    OWN(plan, PLAN),
    RESULT(thermalisation, REAL),
    RESULT(density_evaluations, INTEGER),
    RESULT(gradient_evaluations, INTEGER),
    RESULT(nan_rejections, INTEGER),
    RESULT(divergences, INTEGER),
    RESULT(failed_draws, INTEGER),
    {"columns", COLUMNS, 0},
    RESULT(temperatures, INTEGER),
    RESULT(betas, BY_RUNG),
    RESULT(swap_rates, BY_GAP),
    RESULT(round_trips, INTEGER),
    RESULT(log_normaliser, REAL),
    RESULT(log_normaliser_error, REAL),
    {"checked_draws", INTEGER, offsetof(saved_run, checked.draws)},
    {"draws_checksum", SUM, offsetof(saved_run, checked.sum)},
    {"summary_checksum", SUM, offsetof(saved_run, result_sums[RESULT_SUMMARY])},
    {"density_checksum", SUM, offsetof(saved_run, result_sums[RESULT_DENSITY])},
};

/* The last member is the checksum of all that comes before its name. */
#define OWN_SUM "checksum"
#define BEFORE_OWN_SUM ",\n  "
static const member own_sum = {OWN_SUM, SUM, 0};
enum { SUM_DIGITS = 16 };

static bool is_of_tempering(const member *m) {
    return m->offset >= offsetof(saved_run, result.temperatures) &&
           m->offset <= offsetof(saved_run, result.log_normaliser_error);
}

static const char *const statuses[] = {[METRO_RUNNING] = "running",
                                       [METRO_CONVERGED] = "converged",
                                       [METRO_NOT_CONVERGED] = "not_converged",
                                       [METRO_APPROXIMATE] = "approximate",
                                       [METRO_INTERRUPTED] = "interrupted"};

static void write_member(json_out *out, const saved_run *run, const member *m) {
    const void *field = (const char *)run + m->offset;
    char digits[SUM_DIGITS + 1];
    if ((m->kind == TEXT && !*(const char *const *)field) ||
        (m->kind == SUM && !*(const uint64_t *)field) ||
        (m->kind == PLAN && !run->plan.moves.count) ||
        (m->kind == FINDINGS && !run->has_findings) ||
        (is_of_tempering(m) && !run->result.temperatures))
        return;
    json_text(out, m->key);
    switch (m->kind) {
    case TEXT: json_text(out, *(const char *const *)field); break;
    case INTEGER: json_integer(out, *(const uint64_t *)field); break;
    case REAL: json_real(out, *(const double *)field); break;
    case SUM:
        format_into(digits, sizeof digits, "%016" PRIx64, *(const uint64_t *)field);
        json_text(out, digits);
        break;
    case FORMAT: json_integer(out, RUN_FORMAT); break;
    case STATUS: json_text(out, statuses[run->result.outcome]); break;
    case PLAN: plan_write(out, field); break;
    case FINDINGS: findings_json_write(out, &run->result); break;
    case BY_RUNG:
    case BY_GAP:
        json_bracket(out, '[');
        for (size_t t = 0; t + (m->kind == BY_GAP) < run->result.temperatures; t++)
            json_real(out, ((const double *)field)[t]);
        json_bracket(out, ']');
        break;
    case COLUMNS:
        json_bracket(out, '[');
        for (size_t j = 0; j < run->result.column_count; j++)
            json_text(out, run->result.columns[j]);
        json_bracket(out, ']');
    }
}

/* Leaves the object open, and gives the checksum that is to end it. */
static uint64_t write_members(json_out *out, const saved_run *run) {
    json_start(out, true);
    json_bracket(out, '{');
    for (size_t i = 0; i < COUNT_OF(members); i++)
        write_member(out, run, &members[i]);
    text_format(&out->written, BEFORE_OWN_SUM);
    return out->written.failed ? 0 : checksum_of(out->written.chars, out->written.length);
}

char *run_record_text(const saved_run *run, metro_error *error) {
    json_out out;
    uint64_t sum = write_members(&out, run);
    text_format(&out.written, "\"" OWN_SUM "\": \"%016" PRIx64 "\"\n}", sum);
    return json_finish(&out, error);
}

typedef struct reading {
    saved_run *run;
    const member *current;
    size_t filled; /* Of its array. */
    double format;
    uint64_t own_sum;
    const char *status;
    LIST(const char *) names;
    plan_reader plan;
    findings_reading findings;
} reading;

static metro_status take_name(reading *r, const json_event *event, metro_error *error) {
    if (event->kind != JSON_TEXT || r->names.count == INT_MAX / 2)
        return fail(error, METRO_ERROR_DATA, "\"columns\" must be an array of names");
    const char *name = arena_string(&r->run->memory, event->chars, event->length);
    r->names.at = arena_grow(&r->run->memory, (void *)r->names.at, r->names.count, sizeof name);
    if (!name || !r->names.at)
        return fail_memory(error);
    r->names.at[r->names.count++] = name;
    return METRO_OK;
}

/* A seed may have more digits than a double holds. */
static uint64_t whole_number(const json_event *event) {
    uint64_t number = 0;
    size_t digits = 0;
    while (digits < event->length && is_digit(event->chars[digits]))
        number = 10 * number + (uint64_t)(event->chars[digits++] - '0');
    return digits == event->length ? number : (uint64_t)fmin(fmax(event->number, 0), 1e18);
}

static uint64_t hexadecimal(const json_event *event) {
    char digits[SUM_DIGITS + 1];
    format_into(digits, sizeof digits, "%.*s", quoted_length(event->chars, event->length),
                event->chars);
    return strtoull(digits, NULL, 16);
}

static metro_status take_value(reading *r, const json_event *event, metro_error *error) {
    const member *m = r->current;
    void *field = m->kind == STATUS   ? (void *)&r->status
                  : m->kind == FORMAT ? (void *)&r->format
                  : m == &own_sum     ? (void *)&r->own_sum
                                      : (char *)r->run + m->offset;
    if (event->kind == JSON_NUMBER && m->kind == INTEGER)
        *(uint64_t *)field = whole_number(event);
    else if (event->kind == JSON_TEXT && m->kind == SUM)
        *(uint64_t *)field = hexadecimal(event);
    else if (event->kind == JSON_NUMBER && (m->kind == REAL || m->kind == FORMAT))
        *(double *)field = event->number;
    else if (event->kind == JSON_TEXT && (m->kind == TEXT || m->kind == STATUS) &&
             !(*(const char **)field = arena_string(&r->run->memory, event->chars, event->length)))
        return fail_memory(error);
    return METRO_OK;
}

static metro_status take_event(void *context, const json_event *event, metro_error *error) {
    reading *r = context;
    if (event->depth == 1 && event->kind == JSON_KEY) {
        r->current = json_is_key(event, OWN_SUM) ? &own_sum : NULL;
        r->run->has_checksum |= r->current != NULL;
        r->run->has_findings |= json_is_key(event, "findings");
        r->filled = 0;
        for (size_t i = 0; i < COUNT_OF(members); i++)
            r->current = json_is_key(event, members[i].key) ? &members[i] : r->current;
    } else if (r->current && event->depth > 1 && r->current->kind == PLAN) {
        return plan_read(&r->plan, event, error);
    } else if (r->current && event->depth > 1 && r->current->kind == FINDINGS) {
        return findings_json_take(&r->findings, event, error);
    } else if (r->current && event->depth > 1 && r->current->kind == COLUMNS) {
        return take_name(r, event, error);
    } else if (r->current && event->depth > 1 && r->current->kind >= BY_RUNG) {
        if (r->filled + (r->current->kind == BY_GAP) < METRO_MOST_TEMPERATURES)
            ((double *)((char *)r->run + r->current->offset))[r->filled++] = event->number;
    } else if (r->current && event->depth == 1) {
        return take_value(r, event, error);
    }
    return METRO_OK;
}

/* A file that a tool has laid out anew, or added members to, still says what the run wrote. */
static metro_status check_own_sum(const saved_run *run, uint64_t sum, metro_error *error) {
    const text *bytes = &run->record;
    size_t last = strlen("\"" OWN_SUM "\": \"\"\n}\n") + SUM_DIGITS;
    if (bytes->length > last && checksum_of(bytes->chars, bytes->length - last) == sum)
        return METRO_OK;
    json_out out;
    bool is_same = write_members(&out, run) == sum;
    char *again = json_finish(&out, error);
    if (!again)
        return METRO_ERROR_MEMORY;
    free(again);
    return is_same ? METRO_OK : saved_run_fail(run, RECORD_FILE, "its checksum is wrong", error);
}

static metro_status parse(reading *r, const char *path, metro_error *error) {
    source file;
    metro_status status = source_read(&file, path, error);
    r->run->record = file.bytes;
    return status ? status : json_parse(&file, false, take_event, r, error);
}

metro_status run_record_read(saved_run *run, const char *path, metro_error *error) {
    reading r = {.run = run,
                 .format = NAN,
                 .plan = {.plan = &run->plan, .memory = &run->memory},
                 .findings.memory = &run->memory};
    metro_result *result = &run->result;
    result->notes = result->sampler = result->precondition = result->simd = run->version = "";
    result->step_size = result->acceptance = result->thermalisation = NAN;
    result->log_normaliser = result->log_normaliser_error = NAN;
    result->data_notes = "";
    result->draws = SIZE_MAX;
    TRY(parse(&r, path, error));
    if (isnan(r.format))
        return fail(error, METRO_ERROR_DATA, "%s: there is no \"format\"", path);
    if (r.format != RUN_FORMAT)
        return fail(error, METRO_ERROR_DATA,
                    "%s: this is format %g, and this version reads format %d", path, r.format,
                    RUN_FORMAT);
    if (result->temperatures > METRO_MOST_TEMPERATURES)
        return fail(error, METRO_ERROR_DATA, "%s: \"temperatures\" is over %d", path,
                    METRO_MOST_TEMPERATURES);
    if (result->chains > MOST_RUN_CHAINS)
        return fail(error, METRO_ERROR_DATA, "%s: \"chains\" is over %d", path, MOST_RUN_CHAINS);
    if (r.names.count == 0)
        return fail(error, METRO_ERROR_DATA, "%s: \"columns\" is missing or empty", path);
    result->findings = r.findings.each;
    result->finding_count = r.findings.count;
    result->columns = r.names.at;
    result->column_count = (size_t)r.names.count;
    for (result->outcome = 0; r.status && result->outcome < COUNT_OF(statuses); result->outcome++) {
        if (strcmp(r.status, statuses[result->outcome]) == 0)
            return run->has_checksum ? check_own_sum(run, r.own_sum, error) : METRO_OK;
    }
    return fail(error, METRO_ERROR_DATA, "%s: \"status\" is missing or unknown", path);
}
