# Prints the number of collections and their CPU time in milliseconds.
table = Array.new(50_000)
2_000_000.times { |i| table[i % table.size] = [i, i.to_s] }
GC.start
puts "#{GC.count} #{GC.stat(:time)}"
$stdout.flush
exit!(0)
