// Preloaded under Valgrind, this replaces the functions of mimalloc that Rust calls with those of the C library.

#include <stdlib.h>
#include <string.h>
#include <valgrind/valgrind.h>

#define REPLACE(name) I_REPLACE_SONAME_FNNAME_ZU(NONE, name)

static void *aligned(size_t size, size_t alignment) {
    void *block;
    return posix_memalign(&block, alignment < sizeof block ? sizeof block : alignment, size) ? NULL : block;
}

void *REPLACE(mi_malloc)(size_t size) { return malloc(size); }
void *REPLACE(mi_wmalloc_small)(size_t words) { return malloc(words * sizeof(void *)); }
void *REPLACE(mi_malloc_aligned)(size_t size, size_t alignment) { return aligned(size, alignment); }

void *REPLACE(mi_zalloc)(size_t size) { return calloc(1, size); }
void *REPLACE(mi_wzalloc_small)(size_t words) { return calloc(words, sizeof(void *)); }
void *REPLACE(mi_zalloc_aligned)(size_t size, size_t alignment) {
    void *block = aligned(size, alignment);
    return block ? memset(block, 0, size) : NULL;
}

void *REPLACE(mi_realloc)(void *block, size_t size) { return realloc(block, size); }
void *REPLACE(mi_realloc_aligned)(void *block, size_t size, size_t alignment) {
    void *unaligned = realloc(block, size), *moved = aligned(size, alignment);
    if (!unaligned || !moved) abort();
    memcpy(moved, unaligned, size);
    free(unaligned);
    return moved;
}

void REPLACE(mi_free)(void *block) { free(block); }
void REPLACE(mi_free_small_nonnull)(void *block) { free(block); }
