package main

import (
	"errors"
	"os"

	"github.com/rogpeppe/go-internal/testscript"
)

// appendFile TO FROM adds one file's content to the end of another.
func appendFile(ts *testscript.TestScript, _ bool, args []string) {
	f, err := os.OpenFile(ts.MkAbs(args[0]), os.O_WRONLY|os.O_APPEND, 0)
	ts.Check(err)
	_, err = f.WriteString(ts.ReadFile(args[1]))
	ts.Check(errors.Join(err, f.Close()))
}
