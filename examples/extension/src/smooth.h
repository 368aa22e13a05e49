int moving_average(THFloatTensor *signal, int width, THFloatTensor *output);
