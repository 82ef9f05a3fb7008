/* All that heartbeat.c needs of a C library, for x86-64. With it, the saved recordings hold no code but ours. */
#include <stddef.h>

typedef char block __attribute__((vector_size(16), aligned(1), may_alias));

int main(void);

static long call(long number, long first, const void *second, long third)
{
    long result;
    __asm__ volatile("syscall" : "=a"(result) : "a"(number), "D"(first), "S"(second), "d"(third) : "rcx", "r11", "memory");
    return result;
}

long read(int descriptor, void *buffer, size_t size) { return call(0, descriptor, buffer, size); }

long write(int descriptor, const void *buffer, size_t size) { return call(1, descriptor, buffer, size); }

void *memcpy(void *target, const void *source, size_t size)
{
    size_t at = 0;
    for (; at + sizeof(block) <= size; at += sizeof(block))
        *(block *)((char *)target + at) = *(const block *)((const char *)source + at);
    for (; at < size; at++)
        ((char *)target)[at] = ((const char *)source)[at];
    return target;
}

void _start(void) { call(60, main(), 0, 0); }
