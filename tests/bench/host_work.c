/* Work for the host alone: sorting, a checksum and a product of matrices, on more data than its cache holds. */
#include <stdint.h>

enum { rounds = 10, keys = 16384, side = 48 };

static uint32_t list[keys];
static int32_t left[side][side], right[side][side], product[side][side];
static uint32_t state = 1;
volatile uint32_t answer;

static uint32_t random_word(void) {
    state ^= state << 13;
    state ^= state >> 17;
    return state ^= state << 5;
}

static void sort(void) {
    for (int i = 0; i < keys; ++i) list[i] = random_word();
    for (int gap = keys / 3; gap > 0; gap = gap == 2 ? 1 : gap * 5 / 11) {
        for (int i = gap; i < keys; ++i) {
            const uint32_t key = list[i];
            int place = i;
            for (; place >= gap && list[place - gap] > key; place -= gap) list[place] = list[place - gap];
            list[place] = key;
        }
    }
}

static uint32_t checksum(void) {
    uint32_t crc = ~0U;
    for (int i = 0; i < keys; ++i) {
        crc ^= list[i];
        for (int bit = 0; bit < 32; ++bit) crc = crc >> 1 ^ (0xedb88320 & -(crc & 1));
    }
    return crc;
}

static int32_t multiply(void) {
    int32_t total = 0;
    for (int row = 0; row < side; ++row) {
        for (int column = 0; column < side; ++column) {
            left[row][column] = (int8_t)random_word();
            right[row][column] = (int8_t)random_word();
        }
    }
    for (int row = 0; row < side; ++row) {
        for (int column = 0; column < side; ++column) {
            for (int i = 0; i < side; ++i) product[row][column] += left[row][i] * right[i][column];
            total ^= product[row][column];
        }
    }
    return total;
}

int main(void) {
    for (int round = 0; round < rounds; ++round) {
        sort();
        answer = checksum() ^ (uint32_t)multiply();
    }
    return 0;
}
