second;
