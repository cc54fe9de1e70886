package main

import (
	"errors"
	"fmt"
)

type configCommand struct {
	Check configCheckCommand `cmd:"" help:"Check the settings as serve would, and print those in effect with secrets hidden."`
}

type configCheckCommand struct {
	Listen string `placeholder:"HOST:PORT" help:"As for serve."`
}

func (c *configCheckCommand) Run(s *session) error {
	if s.URL != "" {
		return usageError{errors.New("config check reads this machine's settings, and asks no server; leave --url out")}
	}
	if err := s.configureServer(c.Listen); err != nil {
		return err
	}
	if _, err := s.config.Server.Certificate(); err != nil {
		return err
	}
	text, err := s.config.Show()
	if err != nil {
		return err
	}
	_, err = fmt.Print(text)
	return err
}
