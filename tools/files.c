#include "tools/files.h"

#include "tools/report.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

int source_open(const char *name) {
  struct stat status;
  /* Opening a FIFO would otherwise wait for a writer. */
  int source = open(name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (source < 0 || fstat(source, &status) != 0)
    fail("cannot read %s: %s", name, g_strerror(errno));
  if (!S_ISREG(status.st_mode))
    fail("cannot read %s: it is not a regular file", name);
  if (status.st_size == 0)
    fail("cannot read %s: it is empty", name);
  return source;
}

static void check(const Destination *destination, gboolean has_succeeded) {
  if (!has_succeeded)
    fail("cannot write %s: %s", destination->name, g_strerror(errno));
}

/* Unlike realpath(), this follows a link to a file that does not exist yet. */
static char *follow_links(const char *name) {
  g_autofree char *link = g_file_read_link(name, NULL);
  if (!link)
    return g_strdup(name);
  g_autofree char *directory = g_path_get_dirname(name);
  g_autofree char *next = g_build_filename(directory, link, NULL);
  return follow_links(g_path_is_absolute(link) ? link : next);
}

/* Where the group cannot be kept, its rights must not go to another one. */
static void copy_rights(const Destination *destination, const struct stat *old) {
  int draft = destination->descriptor;
  gboolean keeps_group =
      fchown(draft, old->st_uid, old->st_gid) == 0 || fchown(draft, -1, old->st_gid) == 0;
  /* Some file systems have no modes; the draft is private until this succeeds. */
  fchmod(draft, old->st_mode & (keeps_group ? 0777 : 0707));
}

Destination destination_open(const char *name, int source) {
  Destination destination = {.name = name};
  struct stat old, input;
  gboolean exists = stat(name, &old) == 0;
  check(&destination, exists ? access(name, W_OK) == 0 : errno == ENOENT);
  if (exists && S_ISDIR(old.st_mode))
    fail("cannot write %s: it is a directory", name);
  if (exists && fstat(source, &input) == 0 && input.st_dev == old.st_dev &&
      input.st_ino == old.st_ino)
    fail("%s is the input; choose another output", name);

  if (!exists || S_ISREG(old.st_mode))
    destination.target = follow_links(name);
  g_autofree char *directory =
      destination.target ? g_path_get_dirname(destination.target) : g_strdup(g_get_tmp_dir());
  destination.draft = g_build_filename(directory, ".cudaimg-XXXXXX", NULL);
  remove_on_failure(destination.draft);
  destination.descriptor =
      g_mkstemp_full(destination.draft, O_RDWR | O_CLOEXEC, exists ? 0600 : 0666);
  check(&destination, destination.descriptor >= 0);
  if (exists && destination.target)
    copy_rights(&destination, &old);
  return destination;
}

void destination_write(const Destination *destination, const void *data, gsize size) {
  for (gsize done = 0; done < size;) {
    gssize count = write(destination->descriptor, (const char *)data + done, size - done);
    check(destination, count >= 0);
    done += count;
  }
}

static void copy_through(const Destination *destination) {
  g_autoptr(GMappedFile) draft = g_mapped_file_new_from_fd(destination->descriptor, FALSE, NULL);
  check(destination, draft != NULL);
  Destination through = {.name = destination->name,
                         .descriptor = open(destination->name, O_WRONLY | O_CLOEXEC)};
  check(destination, through.descriptor >= 0);
  destination_write(&through, g_mapped_file_get_contents(draft), g_mapped_file_get_length(draft));
  check(destination, close(through.descriptor) == 0);
}

void destination_commit(Destination *destination) {
  if (!destination->target)
    copy_through(destination);
  check(destination, close(destination->descriptor) == 0);
  check(destination, destination->target ? rename(destination->draft, destination->target) == 0
                                         : unlink(destination->draft) == 0);
  remove_on_failure(NULL);
  g_clear_pointer(&destination->draft, g_free);
  g_clear_pointer(&destination->target, g_free);
}
