/* The Gauss-Legendre rule of 32 points on [0, 1]. It integrates exp(-40 x) and exp(-40 x^2) to
 * rounding error, and so a smooth tail from its start to where it has fallen by that much. */
#ifndef METRO_RUNTIME_GAUSS_H
#define METRO_RUNTIME_GAUSS_H

enum { GAUSS_POINTS = 32 };

typedef struct gauss_point {
    double node, weight;
} gauss_point;

/* k counts from 0. Each odd point mirrors the one before it. */
static inline gauss_point gauss_point_at(double k) {
    static const gauss_point half[GAUSS_POINTS / 2] = {
        {0.0013680690752592183, 0.003509305004735048}, {0.007194244227365833, 0.008137197365452835},
        {0.017618872206246784, 0.01269603265463103},   {0.03254696203113015, 0.017136931456510716},
        {0.05183942211697394, 0.02141794901111334},    {0.07531619313371501, 0.025499029631188087},
        {0.1027581020160288, 0.029342046739267772},    {0.13390894062985517, 0.032911111388180925},
        {0.1684778665348924, 0.03617289705442425},     {0.20614212137961885, 0.039096947893535156},
        {0.2465500455338853, 0.041655962113473374},    {0.2893243619346823, 0.043826046502201906},
        {0.33406569885893617, 0.045586939347881945},   {0.38035631887393145, 0.04692219954040228},
        {0.42776401920860174, 0.04781936003963743},    {0.4758461671561308, 0.0482700442573639}};
    int index = k >= 0 && k < GAUSS_POINTS ? (int)k : 0;
    gauss_point point = half[index / 2];
    return index % 2 ? (gauss_point){1 - point.node, point.weight} : point;
}

static inline double scalar_gauss_node(double k) {
    return gauss_point_at(k).node;
}

static inline double scalar_gauss_weight(double k) {
    return gauss_point_at(k).weight;
}

#endif
