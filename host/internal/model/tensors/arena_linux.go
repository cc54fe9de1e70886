package tensors

import "golang.org/x/sys/unix"

// preferHugePages spares the TLB, as every batch streams all the weights. A
// kernel without them refuses, which does no harm.
func preferHugePages(mapping []byte) { _ = unix.Madvise(mapping, unix.MADV_HUGEPAGE) }
