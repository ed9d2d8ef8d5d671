// <linux/kfd_ioctl.h> includes this header, which some distributions leave out,
// and needs no more of it than this.
#include <linux/types.h>
