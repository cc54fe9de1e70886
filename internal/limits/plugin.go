package limits

import "time"

// Compiling one module that is not built in. A plugin's own timeout and memory stand in
// for the first two, if they are larger.
const (
	CompileTime          = time.Minute // of the processor, on all cores together
	CompileMemory        = 512 << 20   // for a module of any size
	CompileMemoryPerByte = 32          // besides, for each byte of the module's whole MiB
)
