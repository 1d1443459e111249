#include "report/report.h"

#include <stdlib.h>
#include <string.h>

#include "base/try.h"
#include "report/sketch.h"

extern const unsigned char report_page[], report_style[], report_script[];

static void put_style(report *r) {
    text_format(r->page, "%s", (const char *)report_style);
}

static void put_script(report *r) {
    text_format(r->page, "%s", (const char *)report_script);
}

static void put_data(report *r) {
    json_out *out = &r->json;
    json_start(out, false);
    json_bracket(out, '{');
    json_text(out, "chains");
    json_integer(out, r->run->draws.chains);
    json_text(out, "draws");
    json_integer(out, r->run->draws.draws);
    pack_warmup(r);
    pack_density(r);
    pack_corner(r);
    pack_variables(r);
    json_bracket(out, '}');
    flush_json(r);
    free(json_finish(out, NULL));
}

static const struct {
    const char *mark;
    void (*put)(report *r);
} slots[] = {{"{{title}}", put_title}, {"{{style}}", put_style},     {"{{verdict}}", put_verdict},
             {"{{facts}}", put_facts}, {"{{rows}}", put_first_rows}, {"{{model}}", put_model},
             {"{{data}}", put_data},   {"{{script}}", put_script}};

/* Only the template is searched for marks, never what has been put in. */
static void fill_template(report *r) {
    for (const char *at = (const char *)report_page + strlen(REPORT_OPENING); *at;) {
        size_t s = 0;
        while (s < COUNT_OF(slots) && strncmp(at, slots[s].mark, strlen(slots[s].mark)) != 0)
            s++;
        size_t length = s < COUNT_OF(slots) ? strlen(slots[s].mark) : 1 + strcspn(at + 1, "{");
        if (s < COUNT_OF(slots))
            slots[s].put(r);
        else
            text_append(r->page, at, length);
        at += length;
    }
}

static metro_status open_sketcher(report *r, metro_error *error) {
    size_t *columns = ARENA_ARRAY(&r->memory, size_t, r->variable_count);
    if (!columns)
        return fail_memory(error);
    for (size_t i = 0; i < r->variable_count; i++)
        columns[i] = r->variables[i].column;
    return sketcher_new(&r->sketcher, &r->memory, r->run->draws, columns, r->variable_count, error);
}

static metro_status compose(report *r, const metro_summary *summary, metro_error *error) {
    TRY(order_variables(r, summary, error));
    if (r->variable_count)
        TRY(open_sketcher(r, error));
    report_begin(r->page);
    fill_template(r);
    report_end(r->page);
    return r->page->failed ? fail_memory(error) : METRO_OK;
}

metro_status report_write(const saved_run *run, const metro_summary *summary,
                          const metro_levels *levels, draws_view density, text *page,
                          metro_error *error) {
    report r = {.run = run, .levels = levels, .density = density, .page = page};
    metro_status status = compose(&r, summary, error);
    arena_free(&r.memory);
    return status;
}
