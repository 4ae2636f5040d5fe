/* The random program that each thread runs. */
#pragma once

/* Takes the options' number of steps. The calling thread is attached. */
void model_work(void);
