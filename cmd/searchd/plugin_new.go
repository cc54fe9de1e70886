package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"searchd/cmd/searchd/internal/terminal"
	"searchd/plugins"
)

type pluginNewCommand struct {
	Name string `arg:"" help:"The plugin's name, and the folder to make. A path is allowed."`
	Lang string `default:"go" placeholder:"go|rust|c" help:"The language (default: go)."`
}

func (c *pluginNewCommand) Run(s *session) error {
	folder := filepath.Clean(c.Name)
	project, err := plugins.NewProject(filepath.Base(folder), c.Lang)
	if err != nil {
		return usageError{err}
	}
	if err := os.Mkdir(folder, 0o777); errors.Is(err, fs.ErrExist) {
		return usageError{fmt.Errorf("%s exists; choose another name", folder)}
	} else if err != nil {
		return err
	}
	for name, text := range project.Files {
		path := filepath.Join(folder, filepath.FromSlash(name))
		if err = os.MkdirAll(filepath.Dir(path), 0o777); err == nil {
			err = os.WriteFile(path, text, 0o666)
		}
		if err != nil {
			return errors.Join(err, os.RemoveAll(folder))
		}
	}
	s.console.Note("Wrote a chunker. To build and try it:")
	_, err = fmt.Printf("cd %s\n%s\nsearchd plugin run %s sample.txt\n", terminal.Clean(terminal.Quote(folder)), project.Build, project.Module)
	return err
}
