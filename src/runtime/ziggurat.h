/* Standard normal variates, one at a time. */
#ifndef METRO_RUNTIME_ZIGGURAT_H
#define METRO_RUNTIME_ZIGGURAT_H

#include "lanes/stream.h"

/* A fifth of the cost of stream_normal, but it uses a varying amount of the stream. */
double ziggurat_normal(stream *source);

#endif
