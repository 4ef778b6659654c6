// Command rcabench scores root-cause-analysis agents offline.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/rcabench/rcabench/internal/text"
	"github.com/rcabench/rcabench/internal/version"
)

// errFailed marks a gate or verification that gave a verdict, and failed. Any
// other error kept the command from giving one.
var errFailed = errors.New("failed")

func main() { os.Exit(execute(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }

func execute(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	root := rootCommand()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	fmt.Fprintln(stderr, "rcabench:", text.Block(err.Error()))
	if errors.Is(err, errFailed) {
		return 1
	}
	return 2
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "rcabench",
		Short:         "Score root-cause-analysis agents offline, against proven truth",
		Version:       version.Tool,
		SilenceUsage:  true,
		SilenceErrors: true,
		Example: `  rcabench run --adapter agent_adapter.py --output results
  rcabench check --input results --min-accuracy 0.7`,
	}
	root.AddCommand(
		initCommand(), runCommand(), scoreCommand(), mcpCommand(), playCommand(),
		reportCommand(), checkCommand(), showCommand(), exportCommand(), historyCommand(), serveCommand(),
		generateCommand(), importCommand(), captureCommand(), auditCommand(), verifyCommand(), listCommand(),
	)
	return root
}
