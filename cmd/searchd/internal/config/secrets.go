package config

import (
	"errors"
	"fmt"
	"strings"
)

// secret binds a secret, of which the file says only where it is. fromFile checks what
// is found there, and fromVariable what the setting's own variable holds.
func (l *loader) secret(dst *string, fromFile, fromVariable func(string) (string, error)) binding {
	b := text(dst, fromVariable).hidden()
	b.read = into(dst, func(v value) (string, error) {
		secret, err := l.readSecret(v)
		if err != nil {
			return "", err
		}
		return fromFile(secret)
	})
	return b
}

// readSecret fetches a secret from where the file says that it is.
func (l *loader) readSecret(v value) (secret string, err error) {
	if members, _ := v.v.(map[string]any); len(members) != 1 {
		return "", errors.New(`a secret is not kept in this file; write { env = "NAME" } or { file = "path" }`)
	}
	err = table{
		{key: "env", value: text(&secret, l.secretInVariable)},
		{key: "file", value: text(&secret, l.secretAtPath)},
	}.read(v)
	return secret, err
}

func (l *loader) secretInVariable(name string) (string, error) {
	if value, _ := l.lookupEnv(name); value != "" {
		return value, nil
	}
	// The name is not quoted: it may be the secret, put here by mistake.
	return "", errors.New("names a variable that is empty or not set; set it where searchd starts")
}

func (l *loader) secretAtPath(text string) (string, error) {
	path, err := l.path(text)
	if err != nil {
		return "", err
	}
	return l.readSecretFile(path)
}

// readSecretFile returns the one value that a file holds, and adds the file to
// SecretFiles. Nothing is decoded, since a guess would change the secret.
func (l *loader) readSecretFile(name string) (string, error) {
	l.SecretFiles = append(l.SecretFiles, name)
	content, err := readSmallFile(name)
	secret := strings.TrimRight(strings.TrimPrefix(content, "\uFEFF"), "\r\n")
	switch {
	case err != nil:
		return "", err
	case strings.HasPrefix(content, "\xff\xfe") || strings.HasPrefix(content, "\xfe\xff"):
		return "", fmt.Errorf("%s is saved as UTF-16; save it as UTF-8", name)
	case secret == "":
		return "", fmt.Errorf("%s is empty; put the value in it", name)
	}
	return secret, nil
}
