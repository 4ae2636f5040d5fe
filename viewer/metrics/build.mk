DEBIAN_TEST += prometheus curl
