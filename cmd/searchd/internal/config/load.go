package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"searchd/cmd/searchd/internal/format"
	"searchd/core"
	"searchd/host"
)

// DefaultFile is read from the working directory, if it is there.
const DefaultFile = "searchd.toml"

// DefaultEmbedder is that of a scope for which no setting names one.
const DefaultEmbedder = "minilm"

// maxFile bounds the configuration file, and the file of a _FILE variable.
const maxFile = 1 << 20

// Flags are the command line's settings. An empty one is not set.
type Flags struct {
	File, Storage, Listen string
}

// A loader fills a Config from one place: the file, or the variables and flags.
type loader struct {
	*Config
	// dir is where relative paths start.
	dir       string
	lookupEnv func(string) (string, bool)
	// defaultTerms are those of [defaults], which [[scopes]] entries inherit.
	defaultTerms termSettings
}

// settings returns the table of a loaded Config, to look at and not to read into.
func (c *Config) settings() table { return (&loader{Config: c}).settings() }

// Load reads the file, the environment through lookupEnv, and the flags.
func Load(flags Flags, lookupEnv func(string) (string, bool)) (*Config, error) {
	c := defaults()
	file := cmp.Or(flags.File, DefaultFile)
	content, err := readConfigFile(file)
	switch {
	case err == nil:
		c.File = file
		if err := c.readFile(file, content, lookupEnv); err != nil {
			return nil, err
		}
	case flags.File != "" || !errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("cannot read the configuration: %w", err)
	}
	if err := c.readVariablesAndFlags(flags, lookupEnv); err != nil {
		return nil, err
	}
	if err := cmp.Or(c.checkAccess(), c.checkStorage(flags), c.checkCluster()); err != nil {
		return nil, err
	}
	return c, nil
}

func defaults() *Config {
	c := &Config{defaults: scopeRule{settings: core.DefaultSettings()}, plugins: map[string]host.Plugin{}}
	c.defaults.settings.Embedder = DefaultEmbedder
	for _, s := range c.settings().all() {
		if s.initial != nil {
			field := s.value.field()
			field.Set(reflect.ValueOf(s.initial).Convert(field.Type()))
		}
	}
	return c
}

func (c *Config) readFile(name, content string, lookupEnv func(string) (string, bool)) error {
	root, err := parseDocument(name, content)
	if err != nil {
		return err
	}
	c.clusterInFile = root.child("cluster").v != nil
	l := &loader{Config: c, dir: filepath.Dir(name), lookupEnv: lookupEnv}
	return l.settings().read(root)
}

func (c *Config) readVariablesAndFlags(flags Flags, lookupEnv func(string) (string, bool)) error {
	l := &loader{Config: c, dir: ".", lookupEnv: lookupEnv}
	flagValues := map[string]string{"--storage": flags.Storage, "--listen": flags.Listen}
	for _, s := range l.settings().all() {
		if s.variable == "" {
			continue
		}
		name, text, err := l.firstVariable(s.spellings())
		if err != nil {
			return err
		}
		if flagValues[s.flag] != "" {
			name, text = s.flag, flagValues[s.flag]
		}
		if text == "" {
			continue
		}
		if err := s.value.parse(text); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// firstVariable is variable, for the first of the names that is set.
func (l *loader) firstVariable(names []string) (form, value string, err error) {
	for _, name := range names {
		if form, value, err = l.variable(name); err != nil || value != "" {
			break
		}
	}
	return form, value, err
}

// variable returns a variable's value and the form, plain or _FILE, that gave
// it. An empty variable is not set, as container files often leave them.
func (l *loader) variable(name string) (form, value string, err error) {
	fileForm := name + "_FILE"
	value, _ = l.lookupEnv(name)
	file, _ := l.lookupEnv(fileForm)
	if file == "" {
		return name, value, nil
	}
	if value != "" {
		return "", "", fmt.Errorf("%s and %s are both set; unset one", name, fileForm)
	}
	value, err = l.readSecretFile(file)
	if err != nil {
		return "", "", fmt.Errorf("%s: %w", fileForm, err)
	}
	return fileForm, value, nil
}

// path resolves a path as a user writes it.
func (l *loader) path(text string) (string, error) {
	if text == "" {
		return "", errors.New("is empty; give a path")
	}
	if rest, ok := strings.CutPrefix(text, "~/"); ok {
		home, err := os.UserHomeDir()
		return filepath.Join(home, rest), err
	}
	if filepath.IsAbs(text) {
		return filepath.Clean(text), nil
	}
	return filepath.Join(l.dir, text), nil
}

// readConfigFile returns the configuration file's text, in whatever encoding it was saved.
func readConfigFile(name string) (string, error) {
	data, err := readSmallFile(name)
	if err != nil {
		return "", err
	}
	text, err := format.Text([]byte(data))
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return text, nil
}

func readSmallFile(name string) (string, error) {
	f, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := format.ReadAtMost(f, maxFile, fmt.Errorf("%s is over the limit of %d MiB; check that it is the right file", name, maxFile>>20))
	return string(data), err
}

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
