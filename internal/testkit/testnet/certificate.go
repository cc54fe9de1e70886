package testnet

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"searchd/internal/testkit/check"
)

// Certify writes cert.pem and key.pem into a folder, and returns the first. The
// certificate is for 127.0.0.1, as a server or a client, and is its own authority.
func Certify(t testing.TB, folder string) string {
	t.Helper()
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check.NoError(t, err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	check.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	check.NoError(t, err)
	text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
	check.NoError(t, os.WriteFile(filepath.Join(folder, "cert.pem"), text, 0o600))
	check.NoError(t, os.WriteFile(filepath.Join(folder, "key.pem"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	return string(text)
}
