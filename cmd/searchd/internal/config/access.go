package config

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"math"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// Certificate reads the server's certificate, and returns nil without TLS. Load
// does not, so that a command needs no right to read the private key.
func (s Server) Certificate() (*tls.Certificate, error) {
	if s.TLSCert == "" {
		return nil, nil
	}
	certificate, err := tls.LoadX509KeyPair(s.TLSCert, s.TLSKey)
	if err != nil {
		return nil, wire.Errorf(core.ErrInvalid, "server.tls_cert and server.tls_key: %v; give a PEM certificate, followed by its chain, and its private key", err)
	}
	return &certificate, nil
}

// checkAccess makes the checks that span the file and the environment.
func (c *Config) checkAccess() error {
	if (c.Server.TLSCert == "") != (c.Server.TLSKey == "") {
		return errors.New("TLS needs both server.tls_cert and server.tls_key, or SEARCH_TLS_CERT_PATH and SEARCH_TLS_KEY_PATH; set the other")
	}
	if c.Server.TLSKey != "" {
		c.SecretFiles = append(c.SecretFiles, c.Server.TLSKey)
	}
	for _, k := range c.Keys {
		if k.Secret == c.Token {
			return fmt.Errorf("SEARCH_TOKEN is also the token of key %q; give the server a token of its own", k.Name)
		}
	}
	return nil
}

func parseAuthorities(text string) (*x509.CertPool, error) {
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM([]byte(text)) {
		return nil, errors.New("holds no PEM certificate; give the server's own, or that of the authority which signed it")
	}
	return pool, nil
}

func (c *Config) readAuthorities(text string) (*x509.CertPool, error) {
	c.authoritiesPEM = text
	return parseAuthorities(text)
}

// ServiceAuthorities returns the system's together with Authorities, or nil for the system's
// alone. So trusting a private authority cuts no plugin or bucket off from a hosted service.
func (c *Config) ServiceAuthorities() *x509.CertPool {
	if c.authoritiesPEM == "" {
		return nil
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		return c.Authorities
	}
	pool.AppendCertsFromPEM([]byte(c.authoritiesPEM))
	return pool
}

// parseOrigin returns an origin as a browser sends it.
func parseOrigin(text string) (string, error) {
	if text == "*" {
		return text, nil
	}
	origin := strings.ToLower(strings.TrimSuffix(text, "/"))
	u, err := url.Parse(origin)
	if err != nil || u.Hostname() == "" || origin != u.Scheme+"://"+u.Host || strings.ContainsFunc(origin, func(r rune) bool { return r == '*' || r > '~' }) {
		return "", fmt.Errorf(`%s is not an origin; write a scheme and a host in ASCII, with no path or wildcard, such as "https://shop.example"`, wire.Quote(text))
	}
	return strings.TrimSuffix(origin, map[string]string{"http": ":80", "https": ":443"}[u.Scheme]), nil
}

var keyNameForm = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,63}$`)

// A Key is one [[keys]] entry.
type Key struct {
	// Name is what messages and signed tokens call the key.
	Name string
	// Secret is sent as the bearer token, and signs the key's tokens.
	Secret string
	// Access is "read", "write" or "admin".
	Access string
	// Scopes are patterns.
	Scopes []string
	// Rate is in requests a second, and 0 for no limit. Burst may come at once.
	Rate  float64
	Burst int64
}

func (l *loader) readKey(v value) error {
	var k Key
	var secretInFile string
	err := append(l.keySettings(&k), setting{key: "token_file", value: text(&secretInFile, l.secretAtPath)}).read(v)
	switch {
	case err != nil:
		return err
	case k.Secret == "" && secretInFile == "":
		return errors.New(`has no token; add token_file = "path", for a file made by "openssl rand -hex 32"`)
	case k.Secret != "" && secretInFile != "":
		return errors.New("has both token and token_file; remove one")
	case k.Access == "":
		return errors.New(`has no access; add access = "read", "write" or "admin"`)
	case len(k.Scopes) == 0:
		return errors.New(`has no scopes; add names or patterns, such as scopes = ["shop-*"], or ["*"] for all`)
	case k.Burst > 0 && k.Rate == 0:
		return errors.New("has burst but no rate; add the requests a second, such as rate = 50")
	case k.Burst == 0:
		k.Burst = int64(math.Ceil(k.Rate))
	}
	k.Secret = cmp.Or(k.Secret, secretInFile)
	if err := l.checkKeySecret(k.Secret); err != nil {
		return err
	}
	if k.Name == "" {
		file, _ := v.child("token_file").v.(string)
		k.Name = l.defaultKeyName(file)
	}
	l.Keys = append(l.Keys, k)
	return nil
}

// defaultKeyName names the next key after its token's file, or else after its position in the list.
func (c *Config) defaultKeyName(file string) string {
	name, err := c.parseKeyName(strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)))
	for n := len(c.Keys) + 1; err != nil; n++ {
		name, err = c.parseKeyName("key-" + strconv.Itoa(n))
	}
	return name
}

func (c *Config) parseKeyName(name string) (string, error) {
	switch {
	case !keyNameForm.MatchString(name):
		return "", fmt.Errorf("%s cannot name a key; use 1 to 64 of a-z, 0-9, _ and -, starting with a letter or a digit", wire.Quote(name))
	case name == wire.OwnerKey:
		return "", fmt.Errorf("%q stands for the server's own token; choose another name", name)
	case slices.ContainsFunc(c.Keys, func(earlier Key) bool { return earlier.Name == name }):
		return "", fmt.Errorf("an earlier key is also named %q; rename one", name)
	}
	return name, nil
}

func (c *Config) checkKeySecret(secret string) error {
	for _, earlier := range c.Keys {
		if earlier.Secret == secret {
			return fmt.Errorf("key %q has the same token; give each its own", earlier.Name)
		}
	}
	if _, err := parseToken(secret); err != nil {
		return fmt.Errorf("its token: %w", err)
	}
	return nil
}
