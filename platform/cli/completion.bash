source <(dlavp completion bash)
