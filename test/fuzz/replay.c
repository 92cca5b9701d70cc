/* Takes libFuzzer's place, to run the target on the files that are named. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/io/fs.h"
#include "test/fuzz/fuzz.h"

enum { MOST_SECONDS = 60 };

int main(int count, char **paths) {
  LLVMFuzzerInitialize(&count, &paths);
  for (int i = 1; i < count; i++) {
    pm_buffer file = {0};
    printf("replaying %s\n", paths[i]);
    (void)fflush(stdout);
    fuzz_require(pm_fs_read_all(&file, &pm_local_fs, paths[i], ERR) == PAIMON_OK, "it can be read");
    /* A buffer's padding would hide a read past the end. */
    uint8_t *exact = malloc(PM_MAX(file.size, 1));
    fuzz_require(exact != NULL, "there is memory");
    pm_copy(exact, file.data, file.size);
    alarm(MOST_SECONDS);
    LLVMFuzzerTestOneInput(exact, file.size);
    free(exact);
    pm_buffer_release(&file);
  }
  return 0;
}
