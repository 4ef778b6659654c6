package starter

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/rcabench/rcabench/internal/run/config"
	"github.com/rcabench/rcabench/internal/text"
)

// ignore keeps the keys and the results out of git, by adding to dir's .gitignore.
func ignore(dir string, out io.Writer) error {
	target := filepath.Join(dir, ".gitignore")
	old, err := os.ReadFile(target)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	listed := map[string]bool{}
	for line := range strings.Lines(string(old)) {
		listed[strings.Trim(line, "\ufeff/ \r\n")] = true
	}
	var missing []string
	for _, entry := range []string{".env", config.DefaultOutput + "/"} {
		if !listed[strings.Trim(entry, "/")] {
			missing = append(missing, entry)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	added := strings.Join(missing, "\n") + "\n"
	if len(old) > 0 && old[len(old)-1] != '\n' {
		added = "\n" + added
	}
	f, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	_, err = f.WriteString(added)
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	fmt.Fprintf(out, "added  %s to %s\n", strings.Join(missing, " and "), text.Line(target))
	return nil
}
