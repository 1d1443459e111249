#include "base/spelling.h"

#include <string.h>

#include "base/ascii.h"

enum { LONGEST_WORD = 48 };

static int least(int a, int b) {
    return a < b ? a : b;
}

/* Insertions, deletions, changes and swaps of neighbours (Damerau 1964). Letter case is free. */
static int edit_distance(const char *a, int m, const char *b, int n) {
    int cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {0};
    for (int i = 0; i <= m; i++) {
        for (int j = 0; j <= n; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            cost[i][j] = least(least(cost[i - 1][j], cost[i][j - 1]) + 1,
                               cost[i - 1][j - 1] + (lower_case(a[i - 1]) != lower_case(b[j - 1])));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = least(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[m][n];
}

void consider_word(nearest_word *nearest, const char *candidate) {
    size_t typed = strlen(nearest->typed), length = strlen(candidate);
    if (typed > LONGEST_WORD || length > LONGEST_WORD)
        return;
    int distance = edit_distance(nearest->typed, (int)typed, candidate, (int)length);
    if (distance <= least((int)typed / 3, 2) && (!nearest->best || distance < nearest->distance)) {
        nearest->best = candidate;
        nearest->distance = distance;
    }
}
