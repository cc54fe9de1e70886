package ingest

import (
	"io/fs"
	"syscall"
	"time"
)

// changeTime is when a file or its metadata last changed, which no program can set back.
func changeTime(info fs.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctim.Unix())
}
