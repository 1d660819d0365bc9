-- Loads, indexes, joins and updates a table of orders.
create table orders(id integer primary key, customer int, item text, price real);
with recursive n(i) as (select 1 union all select i + 1 from n where i < 16000)
insert into orders select i, i * 7919 % 500, 'item' || (i * 31 % 997), i * 13 % 1000 / 7.0 from n;
create index by_customer on orders(customer);
select customer, count(*), avg(price) from orders group by customer order by 3 desc limit 3;
select count(*) from orders a join orders b on a.customer = b.customer and a.id < b.id
where a.item like '%77';
update orders set price = price * 1.1 where item glob '*1?';
select item, sum(price) over (partition by customer order by id) from orders order by 2 desc limit 3;
