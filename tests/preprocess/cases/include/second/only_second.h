only_second;
