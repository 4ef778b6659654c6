// Package starter holds the files that rcabench init writes.
package starter

import (
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/rcabench/rcabench/internal/run/config"
	"github.com/rcabench/rcabench/internal/text"
)

//go:embed files/*.*
var files embed.FS

// Write adds to dir those of the files that it lacks, and says what it did.
func Write(dir string, out io.Writer) error {
	for _, name := range []string{config.DefaultFile, "agent_adapter.py", ".github/workflows/rca-eval.yml"} {
		content, err := files.ReadFile("files/" + path.Base(name))
		if err != nil {
			return err
		}
		target := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
			return err
		}
		f, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if errors.Is(err, fs.ErrExist) {
			fmt.Fprintf(out, "kept   %s (it was already there)\n", text.Line(target))
			continue
		} else if err != nil {
			return err
		}
		_, err = f.Write(content)
		if err := errors.Join(err, f.Close()); err != nil {
			// Half a file would be kept by the next attempt.
			return errors.Join(err, os.Remove(target))
		}
		fmt.Fprintf(out, "wrote  %s\n", text.Line(target))
	}
	return ignore(dir, out)
}
