/* The Threshold Accepting and Tabu Search loops in C, as a yardstick for the kernels. Not part of the product.
   Given the same start and seed they make the same moves, which the benchmark checks. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

typedef int64_t i64;
typedef uint32_t u32;
typedef uint64_t u64;
typedef struct { i64 *size; u32 *item, *home, *after, *before; i64 *load; } Rings;
typedef struct { double first, last, sum, squares, products, fall, depths; i64 direction, turns, valleys, falls; } Summary;
enum { NO_MOVE = 6, BUFFER = 1024 };
static const int LEAVING[] = {1, 1, 1, 2, 0, 2, 0}, RETURNING[] = {0, 1, 2, 2, 1, 1, 0};

static inline u64 scramble(u64 s) {
    s = (s ^ s >> 30) * 0xBF58476D1CE4E5B9;
    s = (s ^ s >> 27) * 0x94D049BB133111EB;
    return s ^ s >> 31;
}

static void observe(Summary *summary, const double *points, int count) {
    Summary s = *summary;
    for (int k = 0; k < count; k++) {
        double value = points[k] - s.first, drop = s.last - value;
        i64 step = (value > s.last) - (value < s.last), turned = step * s.direction < 0;
        s.sum += value, s.squares += value * value, s.products += value * s.last;
        s.turns += turned, s.valleys += turned & (step > 0), s.falls += step < 0;
        s.fall += drop > 0 ? drop : 0;
        s.depths = step > 0 ? s.fall : s.depths;
        s.direction = step ? step : s.direction;
        s.last = value;
    }
    *summary = s;
}

static inline int draw(Rings r, i64 items, i64 room, const uint8_t *table, u64 *state, u32 *pi, u32 *pj, i64 *tries) {
    u64 bits = scramble(*state += 0x9E3779B97F4A7C15);
    u32 i = *pi = (bits >> 32) * items >> 32, j = *pj = (bits & 0xFFFFFFFF) * items >> 32;
    u32 a = r.home[i], b = r.home[j];
    i64 free_b = room - r.load[b], one_i = r.size[i];
    if (table[1] == 1 && table[2] == 0) return ++*tries, (one_i <= free_b) & (a != b) ? 0 : NO_MOVE;
    u32 i2 = r.after[i], j2 = r.after[j];
    i64 free_a = room - r.load[a], one_j = r.size[j], two_i = one_i + r.size[i2], two_j = one_j + r.size[j2];
    u64 span = free_a + free_b;
    int row = (one_i <= free_b) | (((u64)(one_i - one_j + free_a) <= span) & (one_i != one_j)) << 1
        | (((u64)(one_i - two_j + free_a) <= span) & (j2 != j)) << 2
        | (((u64)(two_i - two_j + free_a) <= span) & (i2 != i) & (j2 != j)) << 3 | (one_j <= free_a) << 4
        | (((u64)(two_i - one_j + free_a) <= span) & (i2 != i)) << 5;
    row *= a != b;
    *tries += table[2 * row + 1];
    return table[2 * row];
}

static inline double effect(Rings r, int move, u32 i, u32 j, i64 *carried, int *empties) {
    int p = LEAVING[move], q = RETURNING[move];
    u32 i2 = r.after[i], j2 = r.after[j];
    *carried = (p > 0) * r.size[i] + (p > 1) * r.size[i2] - (q > 0) * r.size[j] - (q > 1) * r.size[j2];
    *empties = ((q == 0) & (i2 == i)) | ((p == 0) & (j2 == j));
    return 2.0 * *carried * (r.load[r.home[j]] - r.load[r.home[i]] + *carried);
}

static inline void exchange(Rings r, u32 i, u32 j) {
    i64 size = r.size[i];
    u32 item = r.item[i];
    r.size[i] = r.size[j], r.size[j] = size, r.item[i] = r.item[j], r.item[j] = item;
}

static inline void relink(Rings r, u32 slot, u32 anchor) {
    r.after[r.before[slot]] = r.after[slot], r.before[r.after[slot]] = r.before[slot];
    r.after[slot] = r.after[anchor], r.before[slot] = anchor;
    r.before[r.after[anchor]] = slot, r.after[anchor] = slot, r.home[slot] = r.home[anchor];
}

static inline void make(Rings r, int move, u32 i, u32 j, i64 carried) {
    int p = LEAVING[move], q = RETURNING[move];
    u32 i2 = r.after[i], j2 = r.after[j];
    r.load[r.home[i]] -= carried, r.load[r.home[j]] += carried;
    if (p && q) exchange(r, i, j);
    if (p > q) relink(r, q ? i2 : i, j);
    else if (q > p) relink(r, p ? j2 : j, i);
    else if (p == 2) exchange(r, i2, j2);
}

static double sum_of_squares(Rings r, i64 bins) {
    double squares = 0;
    for (i64 b = 0; b < bins; b++) squares += (double)r.load[b] * r.load[b];
    return squares;
}

i64 ta(const Rings *rings, i64 items, i64 room, i64 bins, i64 bound, u64 seed, const uint8_t *table, i64 scale, Summary *s) {
    Rings r = *rings;
    double points[BUFFER], squares = sum_of_squares(r, bins), unit = (double)room * room, t = 0.5 / bins, last = t * 0.001;
    u64 state = scramble(seed);
    i64 evaluations = 0, carried;
    int held = 0, changed = 1, empties;
    for (s->first = squares / (unit * bins); bins > bound && t >= last && changed; t *= 0.85) {
        double tolerated = -t * unit * bins, to_fitness = 1 / (unit * bins);
        changed = 0;
        for (i64 k = 0; k < 10000 * scale && bins > bound; k++) {
            u32 i, j;
            int move = draw(r, items, room, table, &state, &i, &j, &evaluations);
            if (move == NO_MOVE) continue;
            double gain = effect(r, move, i, j, &carried, &empties);
            if (gain <= tolerated) continue;
            make(r, move, i, j, carried);
            squares += gain, changed |= gain != 0;
            if (empties) bins--, tolerated = -t * unit * bins, to_fitness = 1 / (unit * bins);
            if (held == BUFFER) observe(s, points, held), held = 0;
            points[held++] = squares * to_fitness;
        }
    }
    observe(s, points, held);
    return evaluations;
}

static inline int is_free(Rings r, const i64 *until, int count, u32 slot, i64 iteration) {
    return (count < 1 || until[r.item[slot]] < iteration) && (count < 2 || until[r.item[r.after[slot]]] < iteration);
}

static inline void freeze(Rings r, i64 *until, int count, u32 slot, i64 iteration) {
    if (count > 0) until[r.item[slot]] = iteration + 7;
    if (count > 1) until[r.item[r.after[slot]]] = iteration + 7;
}

i64 ts(const Rings *rings, i64 items, i64 room, i64 bins, i64 bound, u64 seed, const uint8_t *table, i64 scale, Summary *s) {
    Rings r = *rings;
    double points[BUFFER], squares = sum_of_squares(r, bins), unit = (double)room * room, best = squares;
    u64 state = scramble(seed);
    i64 evaluations = 0, improved = 0, carried, *until = calloc(items, sizeof(i64));
    int held = 0, empties;
    s->first = squares / (unit * bins);
    for (i64 step = 1; bins > bound && step <= 4000 * scale && step <= improved + 1000 * scale; step++) {
        double top = -INFINITY;
        int chosen = NO_MOVE;
        u32 i, j, best_i = 0, best_j = 0;
        for (int k = 0; k < 100; k++) {
            int move = draw(r, items, room, table, &state, &i, &j, &evaluations);
            if (move == NO_MOVE) continue;
            double reached = squares + effect(r, move, i, j, &carried, &empties);
            if (empties) reached *= (double)bins / (bins - 1);
            if (reached > top && (reached > best
                || (is_free(r, until, LEAVING[move], i, step) && is_free(r, until, RETURNING[move], j, step))))
                top = reached, chosen = move, best_i = i, best_j = j;
        }
        if (chosen == NO_MOVE) continue;
        freeze(r, until, LEAVING[chosen], best_i, step), freeze(r, until, RETURNING[chosen], best_j, step);
        squares += effect(r, chosen, best_i, best_j, &carried, &empties);
        make(r, chosen, best_i, best_j, carried);
        if (empties) best *= (double)(bins - 1) / bins, bins--;
        if (squares > best) best = squares, improved = step;
        if (held == BUFFER) observe(s, points, held), held = 0;
        points[held++] = squares / (unit * bins);
    }
    observe(s, points, held);
    free(until);
    return evaluations;
}
