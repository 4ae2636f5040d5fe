/* The random program that each thread runs. */
#pragma once

/* Fills the empty places on the shelf. Runs alone. */
void model_stock_shelf(void);

/* Takes the options' number of steps. The calling thread is attached. */
void model_work(void);
