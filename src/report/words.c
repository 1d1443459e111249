#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/ascii.h"
#include "report/report.h"
#include "target/levels.h"

/* The most bytes that each may take in the page. */
enum { LINE_BYTES = 2000, PARAGRAPH_BYTES = 20000, SOURCE_BYTES = 200000 };
enum { FIRST_ROWS = 40, MOST_OPEN_LEVELS = 30 };

static const char *entity_of(char c) {
    switch (c) {
    case '<': return "&lt;";
    case '>': return "&gt;";
    case '&': return "&amp;";
    case '"': return "&quot;";
    default: return NULL;
    }
}

/* Every text that comes from a user or a folder passes through here. */
static void put_span(text *page, const char *chars, size_t length, size_t most) {
    size_t end = page->length + most, i = 0;
    for (; i < length && page->length < end + (continues_character(chars[i]) ? 3 : 0); i++) {
        const char *entity = entity_of(chars[i]);
        text_append(page, entity ? entity : chars + i, entity ? strlen(entity) : 1);
    }
    if (i < length)
        text_format(page, " [cut short]");
}

static void put_element(text *page, const char *tag, const char *chars, size_t most) {
    text_format(page, "<%s>", tag);
    put_span(page, chars, strlen(chars), most);
    text_format(page, "</%s>", tag);
}

static void put_paragraphs(text *page, const char *lines) {
    for (size_t end = page->length + PARAGRAPH_BYTES; *lines && page->length < end;) {
        size_t length = strcspn(lines, "\n");
        text_format(page, "<p>");
        put_span(page, lines, length, LINE_BYTES);
        text_format(page, "</p>");
        lines += length + (lines[length] != '\0');
    }
}

void name_variable(const report *r, const variable *v, char name[NAME_CHARS]) {
    text whole = {0};
    spell_name(&whole, v->row->name, r->levels);
    r->page->failed |= whole.failed;
    size_t length = whole.length < NAME_CHARS ? whole.length : NAME_CHARS - 1;
    while (length > 0 && continues_character(whole.chars[length]))
        length--;
    format_into(name, NAME_CHARS, "%.*s", (int)length, length ? whole.chars : "");
    text_free(&whole);
}

void put_title(report *r) {
    const saved_run *run = r->run;
    const char *title = run->model.kind == ORIGIN_FORMULA ? run->model.files->chars
                                                          : origin_short_title(&run->model);
    put_span(r->page, title, strlen(title), NAME_CHARS);
}

void put_verdict(report *r) {
    const metro_result *result = &r->run->result;
    const char *tone = result->outcome == METRO_CONVERGED       ? "good"
                       : result->outcome == METRO_NOT_CONVERGED ? "bad"
                                                                : "warn";
    text_format(r->page, "<div class=\"verdict %s\">", tone);
    put_paragraphs(r->page, *result->verdict ? result->verdict : "The run recorded no verdict.");
    put_paragraphs(r->page, result->notes);
    text_format(r->page, "</div>");
}

static PRINTF_LIKE(3, 4) void put_fact(report *r, const char *term, const char *format, ...) {
    char fact[NAME_CHARS];
    va_list arguments;
    va_start(arguments, format);
    format_list(fact, sizeof fact, format, arguments);
    va_end(arguments);
    text_format(r->page, "<div><dt>%s</dt>", term);
    put_element(r->page, "dd", fact, LINE_BYTES);
    text_format(r->page, "</div>");
}

void put_facts(report *r) {
    const metro_result *result = &r->run->result;
    put_fact(r, "Sampler", "%s", result->sampler);
    put_fact(r, "Chains &times; draws", "%zu \u00d7 %zu", r->run->draws.chains,
             r->run->draws.draws);
    if (result->thin > 1)
        put_fact(r, "Thinned by", "%zu", result->thin);
    if (saved_run_knows_tuning(r->run)) {
        put_fact(r, "Warm-up", "%" PRIu64, result->warmup);
        if (isfinite(result->thermalisation))
            put_fact(r, "Thermalised at", "%.0f", result->thermalisation);
        if (isfinite(result->step_size))
            put_fact(r, "Step", "%.3g", result->step_size);
        put_fact(r, "Preconditioner", "%s", result->precondition);
        if (isfinite(result->acceptance))
            put_fact(r, "Acceptance", "%.2f", result->acceptance);
        if (result->divergences)
            put_fact(r, "Divergences", "%" PRIu64, result->divergences);
    }
    put_fact(r, "Seed", "%" PRIu64, result->seed);
}

/* For viewers that run no scripts, such as a mail program's preview. */
void put_first_rows(report *r) {
    for (size_t i = 0; i < r->variable_count && i < FIRST_ROWS; i++) {
        char name[NAME_CHARS], cells[CELLS][CELL_CHARS];
        name_variable(r, &r->variables[i], name);
        spell_row(r->variables[i].row, cells);
        text_format(r->page, "\n<tr>");
        put_element(r->page, "th", name, LINE_BYTES);
        for (size_t cell = 0; cell < CELLS; cell++)
            put_element(r->page, "td", cells[cell], CELL_CHARS);
        text_format(r->page, "</tr>");
    }
}

static void put_formula(text *page, const model_origin *model) {
    text lines = {0};
    text_format(&lines, "%s: %s", model->is_log ? "log density" : "density", model->files->chars);
    for (size_t i = 0; i < model->bound_count; i++) {
        const metro_bound *bound = &model->bounds[i];
        text_format(&lines, "\n%.15g < %s < %.15g", bound->lower, bound->name, bound->upper);
    }
    page->failed |= lines.failed;
    put_element(page, "pre", lines.failed ? "" : lines.chars, SOURCE_BYTES);
    text_free(&lines);
}

static void put_levels(text *page, const metro_levels *levels) {
    size_t end = page->length + SOURCE_BYTES;
    for (int i = 0; levels && i < levels->list_count && page->length < end; i++) {
        const metro_labels *list = &levels->lists[i];
        text_format(page, "\n<details class=\"levels\"%s><summary>What the indexes of ",
                    list->count <= MOST_OPEN_LEVELS ? " open" : "");
        put_element(page, "code", list->source, NAME_CHARS);
        text_format(page, " stand for</summary><ol>");
        size_t k = 0;
        for (; k < list->count && page->length < end; k++)
            put_element(page, "li", list->at[k], LINE_BYTES);
        text_format(page, "</ol>%s</details>", k < list->count ? "[cut short]" : "");
    }
}

void put_model(report *r) {
    const saved_run *run = r->run;
    text *page = r->page;
    if (!run->model.file_count)
        text_format(page, "<p class=\"caption\">The run does not hold the model's source.</p>");
    else if (run->model.kind == ORIGIN_FORMULA)
        put_formula(page, &run->model);
    else
        put_element(page, "pre", run->model.files->chars, SOURCE_BYTES);
    if (run->command) {
        text_format(page, "\n<h3>To repeat the run</h3>");
        put_element(page, "pre", run->command, PARAGRAPH_BYTES);
    }
    put_levels(page, r->levels);
    text_format(page, "\n<p class=\"caption\">Sampled by metrolane ");
    put_span(page, run->version, strlen(run->version), NAME_CHARS);
    text_format(page, " with the instruction set ");
    put_span(page, run->result.simd, strlen(run->result.simd), NAME_CHARS);
    text_format(page, ".</p>");
}
