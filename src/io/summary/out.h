#ifndef METRO_IO_SUMMARY_OUT_H
#define METRO_IO_SUMMARY_OUT_H

#include "base/text.h"
#include "metrolane.h"

/* Appends the text of summary.csv. */
void summary_to_csv(const metro_summary *summary, text *out);

#endif
