#include "gpu/device_lock.h"

#include <errno.h>
#include <stddef.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "gpu/driver.h"

static struct {
    bool held;
    int fd;
} locks[DRIVER_MAX_DEVICES];

/* The lock is a name in the abstract socket namespace: it needs no file that users would have to
 * share, and the kernel frees it however its holder ends. Nothing listens on it. */
bool device_lock_try(int device) {
    CUuuid uuid;
    if (device < 0 || device >= DRIVER_MAX_DEVICES || locks[device].held ||
        driver.cuDeviceGetUuid(&uuid, device) != CUDA_SUCCESS)
        return true;
    struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = "\0gpuprof"};
    memcpy(address.sun_path + 8, &uuid, sizeof uuid);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return true;
    if (bind(fd, (struct sockaddr *)&address,
             offsetof(struct sockaddr_un, sun_path) + 8 + sizeof uuid) != 0) {
        bool taken = errno == EADDRINUSE;
        close(fd);
        return !taken;
    }
    locks[device].held = true;
    locks[device].fd = fd;
    return true;
}

void device_lock_forget(void) {
    for (size_t i = 0; i < COUNT_OF(locks); i++) {
        if (locks[i].held)
            close(locks[i].fd);
        locks[i].held = false;
    }
}
