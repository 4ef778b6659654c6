"""Calls a model through the client and at the path that its order names."""

import anthropic
import httpx
import openai

from rca_benchmark import BaseAgentAdapter


class Caller(BaseAgentAdapter):
    def diagnose(self, observation):
        name, path = observation.fault_kinds[0].split()
        settings = {"base_url": f"{self.model_endpoint}/{path}", "api_key": "k", "max_retries": 0}
        request = {"model": "m", "max_tokens": 9, "messages": [{"role": "user", "content": "hi"}]}
        request["stream"] = path.startswith("200")
        if name == "openai":
            list(openai.OpenAI(**settings).chat.completions.create(**request))
        elif name == "anthropic":
            list(anthropic.Anthropic(**settings).messages.create(**request))
        else:
            httpx.get(settings["base_url"])
