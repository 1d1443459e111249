/* The functions of a long module are dealt out to several objects, which are compiled side by side
 * from the one source. None is inlined in another, so their code is the same however many objects
 * there are. */
#include "ir/emit/emitter.h"

enum { LEAST_OBJECT_LENGTH = 3000 }; /* In instructions. */

void divide_among_objects(emitter *e) {
    size_t length = 0;
    EACH_INSTR(i, e->m) {
        length++;
    }
    e->unit->length += length;
    size_t objects = length / LEAST_OBJECT_LENGTH;
    e->is_divided = objects > 1;
    e->unit->most_objects = objects > e->unit->most_objects ? objects : e->unit->most_objects;
}

const char *linkage(const emitter *e) {
    return e->is_divided ? "__attribute__((visibility(\"hidden\"), noinline))" : "static";
}

/* A short module stays together, in the first object. */
void open_definition(emitter *e) {
    put(e, "#if IS_IN_OBJECT(%d)\n", e->is_divided ? e->unit->definitions++ : 0);
}

void close_definition(emitter *e) {
    put(e, "#endif\n");
}
