// Makes 200 MB of arrays, and keeps each until 3 MB more have been made.
const recent = new Array(3000);

for (let i = 0; i < 200000; i++)
    recent[i % recent.length] = new Array(124);
