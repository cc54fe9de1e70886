package redact

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"syscall"
	"testing"
)

func TestErrorKeepsTheCauseAndDropsPathsAndSecrets(t *testing.T) {
	denied := &fs.PathError{Op: "open", Path: "my data/roots/x", Err: syscall.EACCES}
	moved := &os.LinkError{Op: "rename", Old: "a/b", New: "/c/d", Err: syscall.EIO}
	for want, err := range map[string]error{
		"segment 1: open: permission denied":                  fmt.Errorf("segment 1: %w", denied),
		"open: permission denied; rename: input/output error": errors.Join(denied, moved),
		"cannot read a file: no":                              errors.New("cannot read /home/ann/.aws/credentials: no"),
		"roots/notes!/ffff: no such object":                   errors.New("roots/notes!/ffff: no such object"),
		`Put "https://s3.example/b/k": refused`:               &url.Error{Op: "Put", URL: "https://id:se@cret@s3.example/b/k?X-Amz-Signature=abc", Err: errors.New("refused")},
	} {
		if got := Error(err); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
