package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"searchd/cmd/searchd/internal/terminal"
	"searchd/plugins"
)

type pluginNewCommand struct {
	Name string `arg:"" help:"The plugin's name, and the folder to make. A path is allowed."`
	Kind string `default:"chunker" placeholder:"chunker|reader|embedder|reranker|storage" help:"The kind of plugin (default: chunker)."`
	Lang string `default:"go" placeholder:"go|rust|c|assemblyscript" help:"The language (default: go). Only go has every kind."`
}

func (c *pluginNewCommand) Run(s *session) error {
	folder := filepath.Clean(c.Name)
	project, err := plugins.NewProjectOfKind(filepath.Base(folder), c.Kind, c.Lang)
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
	s.console.Note("Wrote the " + c.Kind + " project. To build and try it:")
	commands := []string{"cd " + terminal.Clean(terminal.Quote(folder)), project.Install, project.Build, project.Run}
	_, err = fmt.Println(strings.Join(slices.DeleteFunc(commands, func(command string) bool { return command == "" }), "\n"))
	return err
}
