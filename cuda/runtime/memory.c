#include "cuda/runtime/memory.h"

/* Of each kind: a stream of 4K frames, or a few dozen of 720p. */
enum { MAX_SPARE_BYTES = 512 << 20, MAX_SPARE_BLOCKS = 1024 };

typedef struct {
  void *memory;
  size_t size;
} Block;

typedef struct {
  GQueue blocks; /* oldest first */
  size_t bytes;
} Spares;

typedef struct {
  int n_backends;
  bool was_shared;
  Spares spares[CIF_N_MEMORY_KINDS];
} Store;

/* No CUDA call is made under it. */
static GMutex lock;
static GHashTable *stores; /* by CUcontext, while it has a back end */

static Store *store_of(CUcontext handle) {
  return stores ? g_hash_table_lookup(stores, handle) : NULL;
}

static void release(CifMemoryKind kind, void *memory) {
  if (kind == CIF_MEMORY_DEVICE)
    cudaFree(memory);
  else
    cudaFreeHost(memory);
}

static void *remove_spare(Spares *spares, GList *link) {
  g_autofree Block *block = link->data;
  g_queue_delete_link(&spares->blocks, link);
  spares->bytes -= block->size;
  return block->memory;
}

/* Of any size if that is 0. NULL if there is none. */
static void *take_spare(CifMemoryKind kind, size_t size) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
  Store *store = store_of(cif_context_pushed());
  for (GList *link = store ? store->spares[kind].blocks.tail : NULL; link; link = link->prev)
    if (size == 0 || ((Block *)link->data)->size == size)
      return remove_spare(&store->spares[kind], link);
  return NULL;
}

cudaError_t cif_memory_take(CifMemoryKind kind, size_t size, void **memory) {
  if ((*memory = take_spare(kind, size)))
    return cudaSuccess;
  for (;;) {
    cudaError_t status = kind == CIF_MEMORY_DEVICE
                             ? cudaMalloc(memory, size)
                             : cudaHostAlloc(memory, size, cudaHostAllocPortable);
    void *spare = status == cudaErrorMemoryAllocation ? take_spare(kind, 0) : NULL;
    if (!spare)
      return status;
    release(kind, spare);
  }
}

/* Returns the memory that is to be released. */
static GSList *keep(CifMemoryKind kind, Block block) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
  Store *store = store_of(cif_context_pushed());
  if (!store || !store->was_shared || block.size > MAX_SPARE_BYTES)
    return g_slist_prepend(NULL, block.memory);
  Spares *spares = &store->spares[kind];
  g_queue_push_tail(&spares->blocks, g_memdup2(&block, sizeof block));
  spares->bytes += block.size;
  GSList *surplus = NULL;
  while (spares->bytes > MAX_SPARE_BYTES || spares->blocks.length > MAX_SPARE_BLOCKS)
    surplus = g_slist_prepend(surplus, remove_spare(spares, spares->blocks.head));
  return surplus;
}

void cif_memory_give_back(CifMemoryKind kind, size_t size, void *memory) {
  g_autoptr(GSList) surplus = keep(kind, (Block){memory, size});
  for (const GSList *link = surplus; link; link = link->next)
    release(kind, link->data);
}

void cif_memory_join(CifContext *context) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
  if (!stores)
    stores = g_hash_table_new(NULL, NULL);
  Store *store = store_of(context->handle);
  if (!store)
    g_hash_table_insert(stores, context->handle, store = g_new0(Store, 1));
  store->was_shared |= ++store->n_backends > 1;
}

/* Returns the store, which is then the caller's, if that was its last back end. */
static Store *count_out(CUcontext handle) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
  Store *store = store_of(handle);
  return --store->n_backends == 0 && g_hash_table_remove(stores, handle) ? store : NULL;
}

void cif_memory_leave(CifContext *context) {
  g_autofree Store *store = count_out(context->handle);
  if (!store)
    return;
  gboolean is_pushed = cif_context_push(context, NULL);
  for (CifMemoryKind kind = 0; kind < CIF_N_MEMORY_KINDS; kind++)
    for (Spares *spares = &store->spares[kind]; spares->blocks.head;) {
      void *memory = remove_spare(spares, spares->blocks.head);
      if (is_pushed)
        release(kind, memory);
    }
  if (is_pushed)
    cif_context_pop();
}

void *cif_pinned_alloc(CifContext *context, size_t size) {
  void *memory = NULL;
  if (!cif_context_push(context, NULL))
    return NULL;
  cudaError_t status = cif_memory_take(CIF_MEMORY_PINNED, size, &memory);
  cif_context_pop();
  return status == cudaSuccess ? memory : NULL;
}

void cif_pinned_free(CifContext *context, void *memory, size_t size) {
  if (!cif_context_push(context, NULL))
    return;
  cif_memory_give_back(CIF_MEMORY_PINNED, size, memory);
  cif_context_pop();
}

bool cif_memory_is_pinned(const uint8_t *byte) {
  struct cudaPointerAttributes attributes;
  return cudaPointerGetAttributes(&attributes, byte) == cudaSuccess &&
         attributes.type == cudaMemoryTypeHost && attributes.devicePointer == byte;
}

static bool is_shared(CUcontext handle) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
  return store_of(handle)->was_shared;
}

bool cif_pin_in_place(CifContext *context, void *memory, size_t size) {
  if (is_shared(context->handle) || !cif_context_push(context, NULL))
    return false;
  bool is_done = !cif_memory_is_pinned(memory) &&
                 cudaHostRegister(memory, size, cudaHostRegisterPortable) == cudaSuccess;
  cif_context_pop();
  return is_done;
}

void cif_unpin_in_place(CifContext *context, void *memory) {
  if (!cif_context_push(context, NULL))
    return;
  cudaHostUnregister(memory);
  cif_context_pop();
}
