package main

import (
	"github.com/spf13/cobra"

	"github.com/rcabench/rcabench/eval"
)

func mcpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve a run to an interactive MCP client over stdio",
		Long: `Mcp is a server for an MCP client to start. The client takes the cases one after another,
under the usual round budget and with no time limit. Its answers go to an ordinary results
folder, and a later session goes on where this one ended.`,
		Example: `  rcabench mcp --name assistant --limit 10 --output /home/me/results`,
		Args:    cobra.NoArgs,
	}
	flags := addTrialFlags(cmd, agentFlags...)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		// Stdout carries the protocol.
		o, err := flags.options(cmd, cmd.ErrOrStderr())
		if err != nil {
			return err
		}
		_, err = eval.ServeMCP(cmd.Context(), o, cmd.InOrStdin(), cmd.OutOrStdout())
		return err
	}
	return cmd
}
