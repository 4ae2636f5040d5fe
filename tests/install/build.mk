DEBIAN_TEST += bash-completion zsh mandoc
