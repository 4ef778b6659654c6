package schema

// A Message is one turn of an agent's conversation with its model, in the form of
// OpenAI's chat completions.
type Message struct {
	// Role is system, user, assistant or tool.
	Role    string `json:"role"`
	Content string `json:"content"`
	// Reasoning is what the model thought before it spoke, where its host shows that.
	Reasoning string     `json:"reasoning_content,omitempty"`
	ToolCalls []ToolCall `json:"tool_calls,omitempty"`
	// ToolCallID is the call that a message of the role tool answers.
	ToolCallID string `json:"tool_call_id,omitempty"`
}

// A ToolCall is a model's call of a function. Type is always "function".
type ToolCall struct {
	ID       string       `json:"id"`
	Type     string       `json:"type"`
	Function FunctionCall `json:"function"`
}

// A FunctionCall has its arguments as the text of a JSON object.
type FunctionCall struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}
